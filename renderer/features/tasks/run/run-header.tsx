import { Ellipsis, Pause, Play, RefreshCw, RotateCw, Square } from 'lucide-react';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { isLive, runStatusText } from '../../../../shared/run-text.ts';
import { useApp } from '../../../state/app-store.ts';
import { orToast, showToast } from '../../../state/toasts.ts';
import { Button, IconButton } from '../../../ui/button.tsx';
import { Menu, MenuItem, MenuSeparator } from '../../../ui/menu.tsx';
import { RunFacts, SpendBar } from '../status/run-facts.tsx';
import { runMark } from '../status/state-text.ts';
import { StatusIcon } from '../status/status-icon.tsx';
import { PANE_ID } from '../store/navigation.ts';
import {
  canRelaunch,
  canResume,
  downloadRun,
  isAtItsCap,
  pauseOrResume,
  saveScript,
  stopRun,
} from '../store/pane-actions.ts';
import { showRunDialog } from '../store/pane-store.ts';
import styles from './run-view.module.css';

function RunMenu({ run }: { run: RunRow }) {
  const copyId = () => navigator.clipboard.writeText(run.id).then(() => showToast(`Copied ${run.id}`));
  return (
    <Menu
      trigger={<IconButton label="More actions" icon={Ellipsis} />}
      align="end"
      container={document.getElementById(PANE_ID)}
    >
      <MenuItem disabled={!canRelaunch(run)} onClick={() => showRunDialog({ kind: 'relaunch' })}>
        Relaunch…
      </MenuItem>
      <MenuItem disabled={!canRelaunch(run)} onClick={() => showRunDialog({ kind: 'relaunch', edit: true })}>
        Edit and relaunch…
      </MenuItem>
      <MenuItem onClick={() => saveScript(run)}>Save as a workflow…</MenuItem>
      <MenuSeparator />
      <MenuItem onClick={() => orToast(downloadRun(run, 'md'))}>Export as Markdown</MenuItem>
      <MenuItem onClick={() => orToast(downloadRun(run, 'json'))}>Export as JSON</MenuItem>
      <MenuItem onClick={() => orToast(copyId())}>Copy run id</MenuItem>
      <MenuSeparator />
      <MenuItem disabled={isLive(run)} onClick={() => showRunDialog({ kind: 'delete' })}>
        Delete…
      </MenuItem>
    </Menu>
  );
}

/** One button serves Pause, Resume, Update and Relaunch, and is never disabled, so that it keeps the keyboard's focus. */
function MainControl({ run }: { run: RunRow }) {
  if (run.status !== 'running' && !canResume(run)) {
    if (!canRelaunch(run)) return null;
    return run.status === 'completed' ? (
      <Button
        icon={RefreshCw}
        title="Start a new run that pays only for what has changed"
        onClick={() => showRunDialog({ kind: 'update' })}
      >
        Update
      </Button>
    ) : (
      <Button icon={RotateCw} onClick={() => showRunDialog({ kind: 'relaunch' })}>
        Relaunch
      </Button>
    );
  }
  const [label, icon] = run.status === 'running' ? ['Pause', Pause] : ['Resume', Play];
  return (
    <Button
      icon={icon}
      title={`${label} (p)`}
      aria-disabled={run.pending !== null || isAtItsCap(run)}
      onClick={() => pauseOrResume(run)}
    >
      {label}
    </Button>
  );
}

export function RunHeader({ run }: { run: RunRow }) {
  const connected = useApp((state) => state.connected);
  return (
    <div className={styles.header}>
      <div className={styles.title}>
        <StatusIcon mark={runMark(run)} spin={connected} />
        <h3 title={`${run.name}: ${run.description}`}>{run.name}</h3>
        <fieldset className={styles.controls} disabled={!connected} aria-label="Run controls">
          <MainControl run={run} />
          {isLive(run) && (
            <Button
              icon={Square}
              title="Stop (x)"
              aria-disabled={run.pending === 'stopping'}
              onClick={() => stopRun(run)}
            >
              Stop
            </Button>
          )}
          <RunMenu run={run} />
        </fieldset>
      </div>
      <p className={styles.summary}>
        <b>{runStatusText(run)}</b> <RunFacts run={run} show={['tokens']} />
      </p>
      {!run.rehearsal && <SpendBar run={run} />}
    </div>
  );
}
