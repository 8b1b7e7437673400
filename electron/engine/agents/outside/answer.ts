import { isRecord, tryJson } from '../../../../shared/json.ts';
import type { StoredTranscript } from '../../store/transcripts.ts';
import { type Answers, checkDraft } from '../answer.ts';
import type { AgentEnding, AgentJob } from '../contract.ts';
import type { Agent } from '../driver.ts';
import { noteText } from '../follow-ups.ts';

const NO_OBJECT = {
  content: 'Your last message held no JSON object.\n\nSend your whole answer as one.',
  isError: true,
};
const ROLE =
  'A script wrote the task below, and will read your last message as its result. Nobody can answer questions, so finish the task and give only the result.';

/** The protocol has no system prompt and no output schema, so both go in the message. */
export function outsidePrompt({ prompt, typePrompt, schema }: AgentJob, isRepeat: boolean): string {
  const parts = [
    ROLE,
    typePrompt,
    isRepeat && 'An earlier attempt was cut short, and may have done part of this. Look before you change anything.',
    prompt,
    schema &&
      `Your last message must be one JSON object, and nothing else, that fits this JSON Schema:\n${JSON.stringify(schema)}`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

/**
 * The session in which the agent gave its answer, if it can be loaded and nothing has happened in it since.
 * `retryRules` is set if the agent has yet to be asked to try its denied calls again.
 */
export function sessionToLoad(transcript: StoredTranscript | undefined) {
  const [before, last] = [transcript?.entries.at(-2), transcript?.entries.at(-1)];
  const retryRules = last?.kind === 'user' ? last.rules : undefined;
  const session = retryRules ? before : last;
  return session?.kind === 'session' ? { ...session, retryRules } : undefined;
}

/**
 * Asks until there is an answer that the script can read. `ask` gives the agent's last message. A loaded session has a
 * `prompt` only for a retry, and has heard the notes up to `lastNote`.
 */
export async function obtainAnswer(
  { job, hooks, review, check }: Agent,
  ask: (text: string) => Promise<string>,
  { prompt = '', lastNote = 0 }: { prompt?: string; lastNote?: number },
): Promise<{ ending: AgentEnding; lastNote: number }> {
  const drafts: Answers['drafts'] = [];
  const reminders = new Set<string>();
  let notes = hooks.notesAfter(lastNote);
  let timesSentBack = 0;
  for (let next = notes.length > 0 ? prompt + noteText(notes, prompt === '') : prompt; ;) {
    const message = await ask(next);
    // The protocol can't add to a turn that is under way, so a note waits for the agent's answer.
    lastNote = notes.at(-1)?.id ?? lastNote;
    notes = hooks.notesAfter(lastNote);
    if (notes.length > 0) {
      next = noteText(notes, true);
      continue;
    }
    if (job.schema) {
      const value = objectIn(message);
      const result = value ? checkDraft(job.schema, value) : NO_OBJECT;
      drafts.push({ value, result });
      next = result.content;
    }
    const found = review({
      text: job.schema ? undefined : message,
      drafts,
      wasReminded: (kind) => reminders.has(kind),
    });
    if (!found) continue;
    if (found.status === 'remind') {
      reminders.add(found.kind);
      next = found.text;
      continue;
    }
    const checked = await check(found, timesSentBack++);
    if (checked.status !== 'sendBack') return { ending: checked, lastNote };
    drafts.length = 0;
    next = checked.text;
  }
}

/** Models wrap their JSON in a sentence or a code fence however they are asked. */
function objectIn(message: string): object | undefined {
  const fenced = [...message.matchAll(/^```\w*\s*$(.*?)^```/gms)].map(([, body = '']) => body).reverse();
  const inBraces = message.slice(message.indexOf('{'), message.lastIndexOf('}') + 1);
  return [message, ...fenced, inBraces].values().map(tryJson).find(isRecord);
}
