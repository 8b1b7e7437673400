import type { Block, Message } from '../models/contract.ts';
import { isRecord } from '../../../shared/json.ts';
import type { Entry, Preamble } from '../store/transcripts-shape.ts';
import type { StoredTranscript, TranscriptStore } from '../store/transcripts.ts';
import type { Media } from '../../../shared/protocol/media.ts';
import { usualMediaTokens } from '../models/media-tokens.ts';
import { withoutMedia } from './refused-media.ts';

export type ToolCall = Extract<Block, { type: 'tool_use' }>;
export type Reply = Extract<Entry, { kind: 'reply' }>;

export interface ToolCallState {
  use: ToolCall;
  /** Its place among its reply's calls; ids are not unique on every server. */
  index: number;
  began: boolean;
  result?: { content: string; isError: boolean; media?: Media[] };
}

export const CHARS_PER_TOKEN = 3;

/** Providers refuse a message with nothing in it. */
const NO_REPLY: Block = { type: 'text', text: '(no reply)' };

export function textBlock(text: string): Block {
  return { type: 'text', text: text.toWellFormed() };
}

export function textOf(content: Block[]): string {
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n\n');
}

/** Newer Claude models say what they are about to do in a thinking block just before the tool call. This makes it text. */
export function withNarration(content: Block[]): Block[] {
  return content.map((block, index) => {
    if (block.type !== 'opaque' || !block.text?.trim() || content[index + 1]?.type !== 'tool_use') return block;
    return isRecord(block.raw) && block.raw.type === 'thinking' ? textBlock(block.text) : block;
  });
}

/** A stored transcript and the messages that follow from it. Each entry is committed before it counts. */
export class Transcript {
  readonly entries: Entry[] = [];
  preamble: Preamble;
  messages: Message[] = [];
  /** Every tool call so far, oldest first. */
  readonly calls: ToolCallState[] = [];
  /** The last reply's. */
  lastCalls: ToolCallState[] = [];
  /** The last reply, while nothing has been said after it. */
  openReply: Reply | undefined;
  turns = 0;
  /** The provider's last count, plus an estimate for what was added since. */
  tokens = 0;
  /** Whether a summary could stand in for anything. */
  hasHistory = false;
  /** The newest of the user's notes that it holds. */
  lastNote = 0;
  /** How many entries, calls and turns came before the last follow-up. An answer among them no longer counts. */
  beforeFollowUp = { entries: 0, calls: 0, turns: 0 };

  readonly #store: TranscriptStore;
  readonly #id: number;

  constructor(store: TranscriptStore, stored: StoredTranscript) {
    this.#store = store;
    this.#id = stored.id;
    this.preamble = stored.preamble;
    for (const entry of stored.entries) this.#apply(entry);
  }

  get id(): number {
    return this.#id;
  }

  append(entry: Entry): void {
    this.#store.append(this.#id, entry);
    this.#apply(entry);
  }

  /** The same, in one commit with what other agents add at this moment. */
  async appendWithOthers(entry: Entry): Promise<void> {
    await this.#store.appendWithOthers(this.#id, entry);
    this.#apply(entry);
  }

  note(text: string): void {
    this.append({ kind: 'shown', entry: { kind: 'note', text } });
  }

  rebase(preamble: Preamble): void {
    this.#store.rebase(this.#id, preamble);
    this.preamble = preamble;
    this.#apply({ kind: 'rebased' });
  }

  #apply(entry: Entry): void {
    this.entries.push(entry);
    switch (entry.kind) {
      case 'user':
        if (entry.followUp) return this.#followUp(entry);
        return this.#say(entry.content, textOf(entry.content).length);
      case 'reply':
        return this.#hear(entry);
      case 'began':
      case 'result':
        return this.#advanceCall(entry);
      case 'summary':
        this.messages = [];
        this.tokens = 0;
        return this.#say(entry.content, textOf(entry.content).length);
      case 'rebased':
        this.messages = this.messages.map(withoutThinking);
        return;
      case 'withdrawn':
        return this.#withdraw(entry);
      case 'retried':
      case 'session':
      case 'shown':
        return;
    }
  }

  #followUp({ content, lastNote = this.lastNote }: Extract<Entry, { kind: 'user' }>): void {
    const { hasHistory } = this;
    this.#say(content, textOf(content).length);
    // A summary would keep a note word for word, so a note gives it nothing more to stand in for.
    this.hasHistory = hasHistory;
    this.lastNote = lastNote;
    this.beforeFollowUp = { entries: this.entries.length, calls: this.calls.length, turns: this.turns };
  }

  #say(content: Block[], length: number): void {
    this.hasHistory = this.messages.length > 0;
    this.openReply = undefined;
    this.tokens += length / CHARS_PER_TOKEN;
    this.#add('user', content);
  }

  #hear(reply: Reply): void {
    const content = reply.content.filter((block) => block.type !== 'text' || block.text.trim() !== '');
    const isSilent = reply.stop !== 'pause' && content.every((block) => block.type === 'opaque');
    this.#add('assistant', isSilent || content.length === 0 ? [...content, NO_REPLY] : content);
    this.lastCalls = content
      .filter((block) => block.type === 'tool_use')
      .map((use, index) => ({ use, index, began: false }));
    this.calls.push(...this.lastCalls);
    this.openReply = reply;
    this.tokens = reply.tokens;
    this.hasHistory = true;
    this.turns++;
  }

  #advanceCall(entry: Extract<Entry, { kind: 'began' | 'result' }>): void {
    const call = this.lastCalls[entry.call];
    if (!call) throw new Error(`The transcript names tool call ${entry.call}, which its reply lacks.`);
    if (entry.kind === 'began') {
      call.began = !entry.undone;
      return;
    }
    call.result = entry;
    const results = this.lastCalls.flatMap(({ use, result }) => (result ? [resultBlock(use, result)] : []));
    if (results.length < this.lastCalls.length) return;
    const length = results.reduce(
      (sum, block) => sum + block.content.length + usualMediaTokens(block) * CHARS_PER_TOKEN,
      0,
    );
    this.#say(results, length);
  }

  /** Thinking that came after a changed message is no longer validly signed. */
  #withdraw(entry: Extract<Entry, { kind: 'withdrawn' }>): void {
    const first = Math.min(...entry.results.map(({ message }) => message));
    this.messages = withoutMedia(this.messages, entry).map((each, index) =>
      index > first ? withoutThinking(each) : each,
    );
  }

  #add(role: Message['role'], content: Block[]): void {
    const last = this.messages.at(-1);
    if (last?.role === role) this.messages.splice(-1, 1, { role, content: [...last.content, ...content] });
    else this.messages.push({ role, content });
  }
}

function resultBlock(use: ToolCall, result: NonNullable<ToolCallState['result']>) {
  const block = {
    type: 'tool_result',
    tool_use_id: use.id,
    content: result.content || '(no output)',
    ...(result.media && { media: result.media }),
  } as const;
  return result.isError ? { ...block, is_error: true } : block;
}

function withoutThinking({ role, content }: Message): Message {
  const rest = content.filter((block) => block.type !== 'opaque');
  return { role, content: rest.length > 0 ? rest : [NO_REPLY] };
}
