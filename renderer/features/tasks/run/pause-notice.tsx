import type { Pause } from '../../../../shared/protocol/model.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { showSettings } from '../../../state/view-store.ts';
import { Button } from '../../../ui/button.tsx';
import { formatMoment } from '../../../ui/format-moment.ts';
import { Notice } from '../../../ui/notice.tsx';
import { NoSandboxNotice } from '../../start/sandbox-notices.tsx';
import { DailyCapChoices, RunCapChoices } from './cap-choices.tsx';
import { PilotChoices } from './pilot-choices.tsx';
import styles from './run-view.module.css';

export function PauseNotice({ run, pause }: { run: RunRow; pause: Pause }) {
  switch (pause.kind) {
    case 'user':
      return <Notice tone="info">You paused this run at {formatMoment(pause.at)}. Agents keep their work.</Notice>;
    case 'runCap':
    case 'projectedCap':
    case 'dailyCap':
      return (
        <div className={styles.capChoices}>
          <Notice tone="warning">{pause.message}</Notice>
          {pause.kind === 'dailyCap' ? <DailyCapChoices run={run} /> : <RunCapChoices run={run} />}
        </div>
      );
    case 'pilot':
      return (
        <div className={styles.capChoices}>
          <Notice tone="info">{pause.message}</Notice>
          <PilotChoices run={run} />
        </div>
      );
    case 'account':
      return (
        <Notice tone="error" actions={<Button onClick={() => showSettings('accounts')}>Open accounts</Button>}>
          {pause.message}
        </Notice>
      );
    case 'question':
      // The question itself is in the inbox below.
      return null;
    case 'sandbox':
      return <NoSandboxNotice message={pause.message} runId={run.id} />;
    case 'note':
    case 'limit':
    case 'outage':
    case 'storage':
      return <Notice tone="warning">{pause.message}</Notice>;
  }
}
