import { Zap } from 'lucide-react';
import { memo } from 'react';
import type { ConversationOptions as Options } from '../../../shared/protocol/conversation.ts';
import { useApp } from '../../state/app-store.ts';
import { useConversation } from '../../state/chat-store.ts';
import { call } from '../../state/connection.ts';
import { orToast } from '../../state/toasts.ts';
import { Button } from '../../ui/button.tsx';
import { choiceLabel, choicesOf, EFFORT_LABELS, MODE_LABELS } from '../../ui/choice-label.ts';
import { ModelSelect } from '../accounts/model-select.tsx';
import styles from './composer.module.css';

const EFFORTS = choicesOf(EFFORT_LABELS);
const MODES = choicesOf(MODE_LABELS);

export const ConversationOptions = memo(function ConversationOptions() {
  const row = useConversation();
  const workflowsEnabled = useApp((state) => state.project?.workflowsEnabled);
  if (!row) return null;
  const configure = (change: Partial<Options>) =>
    orToast(call('conversation.configure', { conversationId: row.id, ...change }));
  return (
    <div className={styles.options}>
      <ModelSelect label="Model" value={row.model} onChange={(model) => model && configure({ model })} />
      <select
        aria-label="Effort"
        value={row.effort ?? ''}
        onChange={({ target }) => configure({ effort: EFFORTS.find((level) => level === target.value) ?? null })}
      >
        <option value="">Default effort</option>
        {EFFORTS.map((level) => (
          <option key={level} value={level}>
            {choiceLabel(level)} effort
          </option>
        ))}
      </select>
      <select
        aria-label="Permission mode"
        value={row.mode}
        onChange={({ target }) => configure({ mode: MODES.find((mode) => mode === target.value) })}
      >
        {MODES.map((mode) => (
          <option key={mode} value={mode}>
            {choiceLabel(mode)}
          </option>
        ))}
      </select>
      {workflowsEnabled && (
        <Button
          variant="quiet"
          icon={Zap}
          aria-pressed={row.ultracode}
          title="Plan a workflow for every substantial task. Caps still hold."
          onClick={() => configure({ ultracode: !row.ultracode })}
        >
          Ultracode
        </Button>
      )}
    </div>
  );
});
