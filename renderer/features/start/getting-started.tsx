import { FilePen, GitPullRequest, KeyRound, type LucideIcon, Play, ScanSearch } from 'lucide-react';
import { useApp } from '../../state/app-store.ts';
import { call } from '../../state/connection.ts';
import { orToast } from '../../state/toasts.ts';
import { fillComposer, showDialog } from '../../state/view-store.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';
import styles from './start.module.css';
import { MachineChecks } from './machine-checks.tsx';

const EXAMPLES = [
  {
    icon: ScanSearch,
    title: 'Audit a folder',
    text: 'Use a workflow to audit every file under src for missing error handling',
  },
  {
    icon: GitPullRequest,
    title: 'Review a change',
    text: 'Use a workflow to review my changes and cross-check each finding',
  },
  {
    icon: FilePen,
    title: 'Change many files',
    text: 'Use a workflow to document every exported function, and check each file',
  },
];

interface OfferProps {
  icon: LucideIcon;
  title: string;
  text: string;
  onClick: () => void;
}

function Offer({ icon: Icon, title, text, onClick }: OfferProps) {
  return (
    <button type="button" className={styles.offer} onClick={onClick}>
      <Icon size={16} aria-hidden />
      <span>
        {title} <small>{text}</small>
      </span>
    </button>
  );
}

function WithoutModel({ conversationId }: { conversationId: string }) {
  const rehearse = () => orToast(call('launch.start', { conversationId, name: 'audit-folder', rehearse: true }));
  return (
    <>
      <h2>No model is connected yet</h2>
      <p>Fanout works with the models that you already pay for, or ones on your own machine.</p>
      <div className={styles.offers}>
        <Offer
          icon={KeyRound}
          title="Connect a model"
          text="An Anthropic or OpenAI key, a cloud account or a local server"
          onClick={() => showDialog('connect')}
        />
        <Offer
          icon={Play}
          title="Rehearse an audit"
          text="Runs on your files with placeholder answers. Nothing is sent or spent"
          onClick={rehearse}
        />
      </div>
      <p>
        Need a key?{' '}
        <a href="https://platform.claude.com/settings/keys" target="_blank" rel="noreferrer">
          Make one at Anthropic
        </a>
      </p>
    </>
  );
}

/** Keeps the first screen's offer in view once the conversation is no longer empty. */
export function NoModelNotice() {
  const hasModel = useApp((state) => state.accounts.length > 0);
  if (hasModel) return null;
  const connect = (
    <Button variant="primary" onClick={() => showDialog('connect')}>
      Connect a model
    </Button>
  );
  return (
    <Notice tone="info" actions={connect}>
      Replies and real runs need a model.
    </Notice>
  );
}

/** What an empty conversation shows. */
export function GettingStarted({ conversationId }: { conversationId: string }) {
  const project = useApp((state) => state.project);
  const hasModel = useApp((state) => state.accounts.length > 0);
  return (
    <div className={styles.centred}>
      <div className={styles.start}>
        {hasModel ? (
          <>
            <h2>What needs doing in {project?.name}?</h2>
            {project?.workflowsEnabled ? (
              <>
                <p>Ask anything. For a big job, ask for a workflow: you approve its plan and cost before it starts.</p>
                <div className={styles.offers}>
                  {EXAMPLES.map((example) => (
                    <Offer key={example.title} {...example} onClick={() => fillComposer(example.text)} />
                  ))}
                </div>
              </>
            ) : (
              <p>Workflows are turned off in the settings. The conversation still works.</p>
            )}
          </>
        ) : (
          <WithoutModel conversationId={conversationId} />
        )}
        <MachineChecks />
      </div>
    </div>
  );
}
