import { defaultRangeExtractor, useVirtualizer, type Range } from '@tanstack/react-virtual';
import {
  useCallback,
  useEffect,
  useEffectEvent,
  useRef,
  type ComponentProps,
  type CSSProperties,
  type KeyboardEvent,
  type RefObject,
} from 'react';
import { formatDuration } from '../../../shared/format.ts';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { useApp } from '../../state/app-store.ts';
import { useView } from '../../state/view-store.ts';
import type { AgentList } from './agent-list.ts';
import { useNow } from './clock.ts';
import { openAgent } from './navigation.ts';
import { setFolded, usePane } from './pane-store.ts';
import { timelineSpan } from './timeline.ts';
import { treeMove, type TreeMove } from './tree-keys.ts';
import { AgentCells, GroupCells, rowName } from './tree-cells.tsx';
import type { TreeRow } from './tree-rows.ts';
import styles from './tree.module.css';
import { ROW_HEIGHT, useSteadyRows } from './use-steady-rows.ts';

const rowId = (key: string) => `row-${encodeURIComponent(key.toWellFormed())}`;

function applyMove({ do: action, row }: TreeMove): void {
  usePane.setState({ activeKey: row.key });
  if (row.kind !== 'agent') {
    if (action !== 'activate') setFolded(row.key, action === 'fold');
  } else if (action === 'open' || usePane.getState().agentId !== null) openAgent(row.agent.id);
}

/** Mounts only the rows in view and the active one, which it scrolls to whenever it changes. */
function useRowWindow(scroller: RefObject<HTMLElement | null>, rows: TreeRow[]) {
  const activeKey = usePane((state) => state.activeKey);
  const activeIndex = activeKey === null ? -1 : rows.findIndex(({ key }) => key === activeKey);
  const rangeExtractor = useCallback(
    (range: Range) =>
      [...new Set([...defaultRangeExtractor(range), activeIndex])].filter((index) => index >= 0).sort((a, b) => a - b),
    [activeIndex],
  );
  // oxlint-disable-next-line react/incompatible-library -- The React Compiler is not in use.
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
    rangeExtractor,
    useFlushSync: false,
  });
  const showActive = useEffectEvent(() => activeIndex >= 0 && virtualizer.scrollToIndex(activeIndex));
  useEffect(() => void showActive(), [activeKey]);
  return { activeIndex, indexes: virtualizer.getVirtualIndexes() };
}

function Columns({ lengthMs }: { lengthMs: number }) {
  return (
    <div className={styles.columns} aria-hidden>
      <span className={styles.label}>Agent</span>
      <span className={styles.activity} />
      <span className={styles.timeline}>
        <span>0:00</span>
        <span>{formatDuration(lengthMs)}</span>
      </span>
      <span className={styles.number}>Tokens</span>
      <span className={styles.cost}>Cost</span>
      <span className={styles.number}>Time</span>
    </div>
  );
}

export function AgentTree({ run, agents, rows: newest }: { run: RunRow; agents: AgentList; rows: TreeRow[] }) {
  const scroller = useRef<HTMLDivElement>(null);
  const { rows, onPointerMove, release } = useSteadyRows(scroller, newest);
  const { activeIndex, indexes } = useRowWindow(scroller, rows);
  const ticking = useApp((state) => state.connected) && run.status === 'running';
  const maximised = useView((view) => view.paneMaximised);
  const now = useNow(ticking && maximised);
  const span = maximised ? timelineSpan(agents, now) : null;
  const active = rows[activeIndex];

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'f') release();
    const move = treeMove(rows, activeIndex, event.key);
    if (!move) return;
    event.preventDefault();
    applyMove(move);
  }

  return (
    <div className={styles.frame} data-timeline={maximised}>
      {span && <Columns lengthMs={span.lengthMs} />}
      <div
        ref={scroller}
        role="tree"
        aria-label="Agents"
        tabIndex={0}
        className={styles.tree}
        aria-activedescendant={active && rowId(active.key)}
        onKeyDown={onKeyDown}
        onPointerMove={onPointerMove}
        onPointerLeave={release}
      >
        <div style={{ height: rows.length * ROW_HEIGHT, '--span': span?.lengthMs } as CSSProperties}>
          {indexes.map((index) => {
            const row = rows[index];
            return (
              row && (
                <Item
                  key={row.key}
                  row={row}
                  index={index}
                  active={row === active}
                  run={run}
                  onClick={() => applyMove(treeMove(rows, index, 'Enter') ?? { do: 'activate', row })}
                >
                  {row.kind === 'agent' ? (
                    <AgentCells agent={row.agent} ticking={ticking} origin={span?.origin ?? null} />
                  ) : (
                    <GroupCells row={row} run={run} />
                  )}
                </Item>
              )
            );
          })}
        </div>
      </div>
    </div>
  );
}

interface ItemProps extends ComponentProps<'div'> {
  row: TreeRow;
  index: number;
  active: boolean;
  run: RunRow;
}

function Item({ row, index, active, run, ...rest }: ItemProps) {
  return (
    <div
      id={rowId(row.key)}
      role="treeitem"
      className={styles.row}
      data-kind={row.kind}
      style={{ top: index * ROW_HEIGHT }}
      aria-label={rowName(row, run)}
      aria-level={row.kind === 'agent' ? 2 : 1}
      aria-posinset={row.position}
      aria-setsize={row.size}
      aria-expanded={row.kind === 'agent' ? undefined : row.open}
      aria-selected={active}
      {...rest}
    />
  );
}
