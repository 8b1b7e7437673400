import { isRecord, tryJson } from '../../../../shared/json.ts';
import { type Block, BROKEN_INPUT, type Message, type ModelRequest } from '../contract.ts';
import { parseText, type ProviderReply } from './provider.ts';

/** A tool call as it streams in. */
export interface DraftCall {
  type: 'draft_call';
  id: string;
  name: string;
  json: string;
}

export type DraftBlock = Block | DraftCall;

/** Signed or encrypted reasoning means something only to the model and the account that made it. */
export const opaqueFormat = ({ model }: ModelRequest): string => `${model.account}/${model.id}`;

/** Gives every wire format the same ending: no blank text, no cut-off tool call, and a stop that agrees with the content. */
export function finishReply(drafts: DraftBlock[], stop: ProviderReply['stop']): ProviderReply {
  const whole = stop === 'length' && drafts.at(-1)?.type === 'draft_call' ? drafts.slice(0, -1) : drafts;
  const content: Block[] = [];
  for (const draft of whole) {
    if (draft.type === 'text' && !parseText(draft.text).trim()) continue;
    if (draft.type === 'opaque') parseText(draft.text ?? '');
    if (draft.type === 'draft_call') [draft.id, draft.name, draft.json].forEach(parseText);
    content.push(draft.type === 'draft_call' ? parseCall(draft) : draft);
  }
  if (stop !== 'end' && stop !== 'tools') return { content, stop };
  return { content, stop: content.some((block) => block.type === 'tool_use') ? 'tools' : 'end' };
}

/** A call with broken arguments is kept, so that the model can be told. Asked again unchanged, it would repeat its slip. */
function parseCall({ id, name, json }: DraftCall): Block {
  const input = tryJson(json.trim() || '{}');
  return { type: 'tool_use', id, name, input: isRecord(input) ? input : { [BROKEN_INPUT]: json.toWellFormed() } };
}

/** For formats that have no flag for a failed tool call. */
export function resultText(block: Extract<Block, { type: 'tool_result' }>): string {
  return `${block.is_error ? 'Error: ' : ''}${block.content.toWellFormed()}`;
}

/** For formats that take one string. A shared prefix and the rest of its prompt are one text; other blocks are paragraphs. */
export function joinedText({ content }: Message): string {
  const texts = content.filter((block) => block.type === 'text');
  const pieces = texts.map(({ text, shared }, index) => (shared || index === texts.length - 1 ? text : `${text}\n\n`));
  return pieces.join('').toWellFormed();
}
