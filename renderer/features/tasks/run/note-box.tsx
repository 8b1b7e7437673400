import { type ReactNode, useState } from 'react';
import { notePreviewText } from '../../../../shared/note-text.ts';
import type { AgentRow } from '../../../../shared/protocol/agent.ts';
import { runKey } from '../../../../shared/protocol/kept-text.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { useApp } from '../../../state/app-store.ts';
import { call } from '../../../state/connection.ts';
import { useKeptText } from '../../../state/kept-text.ts';
import { useQuery } from '../../../state/use-query.ts';
import { useSubmit } from '../../../state/use-submit.ts';
import { Button } from '../../../ui/button.tsx';
import { Check } from '../../../ui/field.tsx';
import { Refusal } from '../../../ui/notice.tsx';
import { Hint } from '../../../ui/text.tsx';
import { usePane } from '../store/pane-store.ts';
import { agentKey, phaseKey } from '../store/tree-rows.ts';
import styles from './note-box.module.css';
import { SentNotes } from './sent-notes.tsx';

interface Audience {
  key: string;
  name: string;
  target: { phase?: string; agentId?: number };
}

const EVERYONE: Audience = { key: 'all', name: 'all agents', target: {} };

function audiencesOf(run: RunRow, agent: AgentRow | undefined): Audience[] {
  const phases = run.phases.map(({ title }) => ({
    key: phaseKey(title),
    name: `the phase ${title}`,
    target: { phase: title },
  }));
  const one = agent && { key: agentKey(agent.id), name: agent.label, target: { agentId: agent.id } };
  return [EVERYONE, ...phases, ...(one ? [one] : [])];
}

interface SendingProps {
  run: RunRow;
  audience: Audience;
  /** Whether it is for finished agents too, until the user says otherwise. */
  isForFinished: boolean;
  text: string;
  onSent: () => void;
  /** The choice of audience. */
  children: ReactNode;
}

function Sending({ run, audience, isForFinished, text, onSent, children }: SendingProps) {
  const [ticked, setTicked] = useState<Record<string, boolean>>({});
  const finished = ticked[audience.key] ?? isForFinished;
  const { busy, error, submit } = useSubmit();
  const target = { runId: run.id, ...audience.target, finished };
  const preview = useQuery('run.previewNote', target, `${run.launch} ${run.counts.done} ${run.counts.total}`);
  // A paused run waits for a decision of its own, so a note leaves it paused.
  const resume = run.status !== 'paused';
  async function send(): Promise<void> {
    await call('run.note', { ...target, text, resume });
    onSent();
  }
  return (
    <>
      <Check
        label="Finished ones too, who answer again"
        checked={finished}
        onChange={(isOn) => setTicked({ [audience.key]: isOn })}
      />
      <Hint>
        {preview.data ? notePreviewText(preview.data) : (preview.error ?? 'Working out the cost…')}
        {!resume && ' The run stays paused.'}
      </Hint>
      <Refusal error={error} />
      <div className={styles.send}>
        {children}
        <Button variant="primary" disabled={busy} onClick={() => submit(send)}>
          {resume && run.status !== 'running' ? 'Send and go on' : 'Send note'}
        </Button>
      </div>
    </>
  );
}

/** Starts out addressed to the open agent, the active phase or a pilot's, and keeps that address once there is text. */
export function NoteBox({ run, agent }: { run: RunRow; agent: AgentRow | undefined }) {
  const connected = useApp((state) => state.connected);
  const activeKey = usePane((state) => state.activeKey);
  const [text, keep] = useKeptText(`${runKey(run.id)}note`);
  const [chosen, choose] = useState<Audience>();
  const offered = audiencesOf(run, agent);
  const piloted = run.pause?.kind === 'pilot' && run.pause.phase;
  const wanted = [agent ? agentKey(agent.id) : activeKey, piloted && phaseKey(piloted)];
  const inView = wanted.flatMap((each) => offered.filter(({ key }) => key === each))[0] ?? EVERYONE;
  const audience = (text && chosen) || inView;
  const choices = offered.some(({ key }) => key === audience.key) ? offered : [...offered, audience];
  const isForFinished = run.status === 'completed' || run.pause?.kind === 'pilot' || 'agentId' in audience.target;
  return (
    <fieldset className={styles.box} disabled={!connected}>
      <SentNotes runId={run.id} />
      <textarea
        aria-label="Note"
        rows={text ? 2 : 1}
        placeholder={`Note to ${audience.name}`}
        value={text ?? ''}
        onChange={({ target }) => {
          choose(audience);
          keep(target.value || null);
        }}
      />
      {text && (
        <Sending {...{ run, audience, isForFinished, text }} onSent={() => keep(null)}>
          <select
            aria-label="Send to"
            value={audience.key}
            onChange={({ target }) => choose(choices.find(({ key }) => key === target.value))}
          >
            {choices.map(({ key, name }) => (
              <option key={key} value={key}>
                To {name}
              </option>
            ))}
          </select>
        </Sending>
      )}
    </fieldset>
  );
}
