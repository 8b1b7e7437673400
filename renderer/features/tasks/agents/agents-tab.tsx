import { ArrowDownToDot } from 'lucide-react';
import { type KeyboardEvent, useMemo } from 'react';
import { formatCount } from '../../../../shared/format.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { Button, IconButton } from '../../../ui/button.tsx';
import { Empty } from '../empty.tsx';
import { ThrownItems } from '../run/thrown-items.tsx';
import { moveFocus } from '../store/navigation.ts';
import { useOpenRun } from '../store/open-run.ts';
import { goToNextFailure } from '../store/pane-actions.ts';
import { setFilter, usePane } from '../store/pane-store.ts';
import { type Filter, isFiltered, NO_FILTER, treeRows } from '../store/tree-rows.ts';
import { AgentTree } from './agent-tree.tsx';
import { Mosaic } from './mosaic.tsx';
import styles from './tree.module.css';

const SHOW_LABELS = { all: 'All', running: 'Running', approval: 'Needs you', failed: 'Failed' };

function leaveFilter(event: KeyboardEvent): void {
  if (!['Escape', 'Enter', 'ArrowDown'].includes(event.key) || event.nativeEvent.isComposing) return;
  event.preventDefault();
  moveFocus(() => event.key === 'Escape' && setFilter({ text: '' }), '[role=tree]', '[data-agent-filter]');
}

function FilterBar({ run, filter }: { run: RunRow; filter: Filter }) {
  const { counts, failureCount } = run;
  const choices = [
    ['running', counts.active],
    ['failed', failureCount],
    ['approval', counts.needApproval],
  ] as const;
  // Running stays while the run goes on, since its count often passes through zero.
  const offered = choices.filter(
    ([show, count]) => count > 0 || filter.show === show || (show === 'running' && run.status === 'running'),
  );
  return (
    <div className={styles.filters}>
      {offered.length > 0 &&
        [['all', null] as const, ...offered].map(([show, count]) => (
          <Button key={show} variant="quiet" aria-pressed={filter.show === show} onClick={() => setFilter({ show })}>
            {SHOW_LABELS[show]}
            {count !== null && ` ${formatCount(count)}`}
          </Button>
        ))}
      <input
        type="search"
        aria-label="Filter agents"
        placeholder="Filter"
        data-agent-filter
        value={filter.text}
        onChange={(event) => setFilter({ text: event.target.value })}
        onKeyDown={leaveFilter}
      />
      {counts.failed > 0 && <IconButton label="Next failure (f)" icon={ArrowDownToDot} onClick={goToNextFailure} />}
    </div>
  );
}

function NoRows({ run, filter }: { run: RunRow; filter: Filter }) {
  if (!isFiltered(filter))
    return <Empty>{run.status === 'running' ? 'Starting' : 'This run has started no agents.'}</Empty>;
  const words = [filter.show !== 'all' && SHOW_LABELS[filter.show], filter.text.trim() && `“${filter.text.trim()}”`];
  const clear = () => moveFocus(() => setFilter(NO_FILTER), '[data-agent-filter]');
  return (
    <Empty action={<Button onClick={clear}>Clear</Button>}>
      No agent matches {words.filter(Boolean).join(' and ')}.
    </Empty>
  );
}

export function AgentsTab({ run }: { run: RunRow }) {
  const agents = useOpenRun((state) => state.agents);
  const error = useOpenRun((state) => state.error);
  const filter = usePane((state) => state.filter);
  const folded = usePane((state) => state.folded);
  const rows = useMemo(() => treeRows(run.phases, agents, filter, folded), [run.phases, agents, filter, folded]);
  // A script's many quick steps would make the run look further along than it is.
  const cells = useMemo(() => agents.filter(({ step }) => !step), [agents]);
  const thrown = filter.show === 'failed' ? run.failureCount - run.counts.failed : 0;
  if (error) return <Empty title="The run can’t be opened">{error}</Empty>;
  return (
    <>
      <Mosaic agents={cells} filter={filter} />
      <FilterBar run={run} filter={filter} />
      {thrown > 0 && <ThrownItems run={run} count={thrown} />}
      {rows.length > 0 && <AgentTree run={run} agents={agents} rows={rows} />}
      {rows.length + thrown === 0 && <NoRows run={run} filter={filter} />}
    </>
  );
}
