import { Hand, PanelLeft, PanelRight } from 'lucide-react';
import { formatCost, formatTokens } from '../../shared/format.ts';
import { waitsForUser } from '../../shared/run-text.ts';
import { totalTokens } from '../../shared/usage.ts';
import { useApp } from '../state/app-store.ts';
import { useConversation } from '../state/chat-store.ts';
import { togglePane, toggleSidebar, useView } from '../state/view-store.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { tooltipOf } from '../ui/keys.tsx';
import styles from './app.module.css';

/** While the pane is closed, shows the most urgent thing in it. */
function PaneSummary() {
  const running = useApp(({ runs }) => [...runs.values()].filter(({ status }) => status === 'running').length);
  const needsUser = useApp(({ runs }) =>
    [...runs.values()].some((run) => run.counts.needApproval > 0 || waitsForUser(run)),
  );
  if (!needsUser && running === 0) return null;
  return (
    <Button className={styles.summary} icon={needsUser ? Hand : undefined} onClick={togglePane}>
      {needsUser ? 'Needs you' : `${running} running`}
    </Button>
  );
}

export function TitleBar() {
  const screen = useView((state) => state.screen);
  const paneOpen = useView((state) => state.paneOpen);
  const conversation = useConversation();
  const title = { chat: conversation?.title || 'New conversation', library: 'Library', settings: 'Settings' }[screen];
  const usage = screen === 'chat' ? conversation?.usage : undefined;
  return (
    <div className={styles.titleBar}>
      <IconButton
        label="Toggle the sidebar"
        title={tooltipOf('sidebar.toggle')}
        icon={PanelLeft}
        onClick={toggleSidebar}
      />
      <h1>{title}</h1>
      {usage && totalTokens(usage) > 0 && (
        <span className={styles.spend} title="This conversation and the runs that it launched">
          {formatTokens(totalTokens(usage))} tokens · {formatCost(usage)}
        </span>
      )}
      {!paneOpen && <PaneSummary />}
      <IconButton
        label="Toggle the tasks pane"
        title={tooltipOf('pane.toggle')}
        icon={PanelRight}
        aria-expanded={paneOpen}
        onClick={togglePane}
      />
    </div>
  );
}
