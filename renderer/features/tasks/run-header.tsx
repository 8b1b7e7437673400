import { Menu } from '@base-ui/react/menu';
import { Ellipsis, Pause, Play, RotateCw, Square } from 'lucide-react';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { isLive, runStatusText } from '../../../shared/run-text.ts';
import { useApp } from '../../state/app-store.ts';
import { attempt, showToast } from '../../state/toasts.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { PANE_ID } from './navigation.ts';
import { canRelaunch, canResume, downloadRun, pauseOrResume, saveScript, stopRun } from './pane-actions.ts';
import { showRunDialog } from './pane-store.ts';
import { RunFacts, SpendBar } from './run-facts.tsx';
import styles from './run-view.module.css';
import { runMark } from './state-text.ts';
import { StatusIcon } from './status-icon.tsx';

function RunMenu({ run }: { run: RunRow }) {
  const copyId = () => navigator.clipboard.writeText(run.id).then(() => showToast(`Copied ${run.id}`));
  return (
    <Menu.Root>
      <Menu.Trigger render={<IconButton label="More actions" icon={Ellipsis} />} />
      <Menu.Portal container={document.getElementById(PANE_ID)}>
        <Menu.Positioner className={styles.menuLayer} positionMethod="fixed" align="end" sideOffset={4}>
          <Menu.Popup className={styles.menu}>
            <Menu.Item onClick={() => saveScript(run)}>Save as a workflow…</Menu.Item>
            <Menu.Item disabled={!canRelaunch(run)} onClick={() => showRunDialog({ kind: 'relaunch', edit: true })}>
              Edit and relaunch…
            </Menu.Item>
            <Menu.Separator />
            <Menu.Item onClick={() => attempt(downloadRun(run, 'md'))}>Export as Markdown</Menu.Item>
            <Menu.Item onClick={() => attempt(downloadRun(run, 'json'))}>Export as JSON</Menu.Item>
            <Menu.Item onClick={() => attempt(copyId())}>Copy run id</Menu.Item>
            <Menu.Separator />
            <Menu.Item disabled={isLive(run)} onClick={() => showRunDialog({ kind: 'delete' })}>
              Delete…
            </Menu.Item>
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}

/** One button serves Pause, Resume and Relaunch, and is never disabled, so that it keeps the keyboard's focus. */
function MainControl({ run }: { run: RunRow }) {
  if (run.status !== 'running' && !canResume(run)) {
    return (
      canRelaunch(run) && (
        <Button icon={RotateCw} onClick={() => showRunDialog({ kind: 'relaunch' })}>
          Relaunch
        </Button>
      )
    );
  }
  const [label, icon] = run.status === 'running' ? ['Pause', Pause] : ['Resume', Play];
  return (
    <Button icon={icon} title={`${label} (p)`} aria-disabled={run.pending !== null} onClick={() => pauseOrResume(run)}>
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
