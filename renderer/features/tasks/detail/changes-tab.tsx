import { useState } from 'react';
import { countOf } from '../../../../shared/format.ts';
import type { Change, ChangeOutcome } from '../../../../shared/protocol/change.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { useApp } from '../../../state/app-store.ts';
import { call } from '../../../state/connection.ts';
import { useQuery } from '../../../state/use-query.ts';
import { useSubmit } from '../../../state/use-submit.ts';
import { Button } from '../../../ui/button.tsx';
import { ConfirmDialog } from '../../../ui/confirm-dialog.tsx';
import { Disclosure } from '../../../ui/disclosure.tsx';
import { Refusal } from '../../../ui/notice.tsx';
import { ExactText } from '../../approvals/exact-text.tsx';
import { Empty } from '../empty.tsx';
import { reloadChanges, useChanges } from '../store/use-changes.ts';
import styles from './detail.module.css';

const PAGE_SIZE = 60;
const VERBS = { apply: 'Apply', drop: 'Drop', revert: 'Revert' };
const STATUS_WORDS = { pending: 'Not applied', applied: 'Applied', dropped: 'Dropped', reverted: 'Reverted' };
const ACTIONS = { pending: ['apply', 'drop'], applied: ['revert'], dropped: [], reverted: [] } as const;

interface Step {
  action: keyof typeof VERBS;
  changes: Change[];
}

function Diff({ runId, change }: { runId: string; change: Change }) {
  const { data, error } = useQuery('change.diff', { runId, id: change.id }, JSON.stringify(change));
  return data === undefined ? <p className={styles.note}>{error ?? 'Loading…'}</p> : <ExactText text={data} diff />;
}

function ChangeItem({ runId, change, onStep }: { runId: string; change: Change; onStep: (step: Step) => void }) {
  const total = (key: 'added' | 'removed') => change.files.reduce((sum, file) => sum + file[key], 0);
  const files = change.files.length === 1 ? change.files[0]?.path : countOf(change.files.length, 'file');
  const summary = (
    <>
      <b title={change.label}>{change.label}</b> <span>{files !== change.label && files}</span>
      <small data-tone="green">+{total('added')}</small> <small data-tone="red">−{total('removed')}</small>
      {ACTIONS[change.status].length === 0 && <small>{STATUS_WORDS[change.status]}</small>}
    </>
  );
  const actions = ACTIONS[change.status].map((action) => (
    <Button
      key={action}
      variant="quiet"
      aria-label={`${VERBS[action]} ${change.label}`}
      onClick={() => onStep({ action, changes: [change] })}
    >
      {VERBS[action]}
    </Button>
  ));
  return (
    <li>
      <Disclosure summary={summary} actions={actions}>
        <Diff runId={runId} change={change} />
      </Disclosure>
    </li>
  );
}

function ChangesToolbar({ changes, onStep }: { changes: Change[]; onStep: (step: Step) => void }) {
  const groups = [...Map.groupBy(changes, ({ status }) => status)];
  return (
    <div className={styles.toolbar}>
      <span>
        {groups.map(([status, alike]) => `${alike.length} ${STATUS_WORDS[status].toLowerCase()}`).join(' · ')}
      </span>
      {groups.flatMap(([status, alike]) =>
        alike.length < 2
          ? []
          : ACTIONS[status].map((action) => (
              <Button
                key={action}
                variant={action === 'apply' ? 'primary' : 'default'}
                onClick={() => onStep({ action, changes: alike })}
              >
                {VERBS[action]} all
              </Button>
            )),
      )}
    </div>
  );
}

const CONSEQUENCES = {
  drop: 'Their worktrees are deleted, with the work in them. This can’t be undone.',
  revert: 'The files go back to how they were before these edits.',
};

/** Applies, drops and reverts. Dropping, and reverting in bulk, are asked about first. */
function useSteps(runId: string) {
  const { error, enqueue } = useSubmit();
  const [conflicts, setConflicts] = useState<ChangeOutcome['conflicts']>([]);
  const [asking, setAsking] = useState<Step | null>(null);
  function perform({ action, changes }: Step): void {
    enqueue(async () => {
      const result = await call(`change.${action}`, { runId, ids: changes.map(({ id }) => id) });
      setConflicts(result?.conflicts ?? []);
      reloadChanges();
    });
  }
  const onStep = (step: Step) =>
    step.action === 'drop' || (step.action === 'revert' && step.changes.length > 1) ? setAsking(step) : perform(step);
  const dialog = asking && asking.action !== 'apply' && (
    <ConfirmDialog
      title={`${VERBS[asking.action]} the changes of ${countOf(asking.changes.length, 'agent')}?`}
      verb={VERBS[asking.action]}
      onConfirm={() => perform(asking)}
      onClose={() => setAsking(null)}
    >
      {CONSEQUENCES[asking.action]}
    </ConfirmDialog>
  );
  const clashes = conflicts.map(({ path, message }) => `\n${path}: ${message}`).join('');
  const refusal = error ?? (clashes && `Nothing was changed, because of conflicts:${clashes}`);
  return { refusal, onStep, dialog };
}

export function ChangesTab({ run }: { run: RunRow }) {
  const connected = useApp((state) => state.connected);
  const { refusal, onStep, dialog } = useSteps(run.id);
  const [shown, setShown] = useState(PAGE_SIZE);
  const list = useChanges(run);
  if (list.error) return <Empty title="The changes can’t be read">{list.error}</Empty>;
  if (!list.data) return null;
  if (list.data.length === 0)
    return <Empty>No changes are recorded. The edits that agents make appear here, as diffs.</Empty>;
  return (
    <fieldset className={styles.changes} disabled={!connected}>
      <ChangesToolbar changes={list.data} onStep={onStep} />
      {refusal && (
        <div className={styles.problem}>
          <Refusal error={refusal} />
        </div>
      )}
      <div className={styles.scroll}>
        <ul className={styles.changeList} aria-label="Changes">
          {list.data
            .toSorted((a, b) => a.agentId - b.agentId)
            .slice(0, shown)
            .map((change) => (
              <ChangeItem key={change.id} runId={run.id} change={change} onStep={onStep} />
            ))}
        </ul>
        {list.data.length > shown && (
          <Button variant="quiet" onClick={() => setShown(shown + PAGE_SIZE)}>
            Show more ({list.data.length - shown})
          </Button>
        )}
      </div>
      {dialog}
    </fieldset>
  );
}
