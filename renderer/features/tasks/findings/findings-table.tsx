import { useMemo, useState } from 'react';
import { type Finding, SEVERITIES } from '../../../../shared/findings.ts';
import { formatCount } from '../../../../shared/format.ts';
import { fillComposer } from '../../../state/view-store.ts';
import { Button } from '../../../ui/button.tsx';
import { Empty } from '../empty.tsx';
import { type Column, filterFindings, FIRST_VIEW, fixRequest, sortFindings, type View } from './finding-rows.ts';
import { FindingsGrid } from './findings-grid.tsx';
import styles from './findings.module.css';
import { SourceDialog } from './source-dialog.tsx';

/** More would make the composer slow to type in, and a message that no model would work through. */
const MAX_FIXED = 200;

function Filters({ findings, view, onChange }: { findings: Finding[]; view: View; onChange: (view: View) => void }) {
  const groups = useMemo(() => Map.groupBy(findings, ({ severity }) => severity), [findings]);
  return (
    <div className={styles.filters}>
      {[null, ...SEVERITIES.filter((each) => groups.has(each))].map((severity) => (
        <Button
          key={severity}
          variant="quiet"
          aria-pressed={view.severity === severity}
          onClick={() => onChange({ ...view, severity })}
        >
          {severity ?? 'all'} {formatCount((severity ? (groups.get(severity) ?? []) : findings).length)}
        </Button>
      ))}
      <input
        type="search"
        aria-label="Filter findings"
        placeholder="Filter"
        value={view.text}
        onChange={(event) => onChange({ ...view, text: event.target.value })}
      />
    </div>
  );
}

function FixBar({ chosen }: { chosen: Finding[] }) {
  if (chosen.length === 0) return null;
  const isTooMany = chosen.length > MAX_FIXED;
  return (
    <div className={styles.fix}>
      <span>
        {formatCount(chosen.length)} selected{isTooMany && `. Up to ${MAX_FIXED} fit in one message.`}
      </span>
      <Button disabled={isTooMany} onClick={() => fillComposer(fixRequest(chosen))}>
        Fix selected
      </Button>
    </div>
  );
}

export function FindingsTable({ runId, findings }: { runId: string; findings: Finding[] }) {
  const [view, setView] = useState(FIRST_VIEW);
  const [selected, setSelected] = useState<ReadonlySet<Finding>>(new Set());
  const [open, setOpen] = useState<Finding | null>(null);
  const { column, descending, severity, text } = view;
  const sorted = useMemo(() => sortFindings(findings, column, descending), [findings, column, descending]);
  const rows = useMemo(() => filterFindings(sorted, severity, text), [sorted, severity, text]);
  const onSort = (next: Column) => setView({ ...view, column: next, descending: next === column && !descending });
  const onSelect = (some: Finding[], isSelected: boolean) =>
    setSelected(isSelected ? selected.union(new Set(some)) : selected.difference(new Set(some)));
  const clear = <Button onClick={() => setView({ ...view, severity: null, text: '' })}>Clear</Button>;
  return (
    <div className={styles.findings}>
      <Filters findings={findings} view={view} onChange={setView} />
      {rows.length === 0 ? (
        <Empty action={clear}>No finding matches “{text.trim()}”.</Empty>
      ) : (
        <FindingsGrid {...{ rows, view, selected, onSort, onSelect }} onOpen={setOpen} />
      )}
      <FixBar chosen={sorted.filter((each) => selected.has(each))} />
      {open && <SourceDialog runId={runId} finding={open} onClose={() => setOpen(null)} />}
    </div>
  );
}
