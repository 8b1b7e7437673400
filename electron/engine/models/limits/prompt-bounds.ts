import type { Block, Message, ModelRequest } from '../contract.ts';
import { promptTokensOf, type Tokens } from '../providers/provider.ts';
import { type RequestShape } from '../cache/request-shape.ts';
import { mostMediaTokens } from '../media-tokens.ts';

/** Providers add their own instructions for tools, and markers around each block. */
const REQUEST_OVERHEAD_TOKENS = 1000;
const BLOCK_OVERHEAD_TOKENS = 32;
const WORD_CHARACTERS_PER_TOKEN = 3;
/** A request that is admitted now must still find the cache entry when it arrives. */
const EXPIRY_MARGIN_MS = 30_000;
const MAX_PREFIXES_KEPT = 2000;

export interface PromptBound {
  tokens: number;
  /** How many of them the provider holds in its cache, and until when. */
  warmTokens: number;
  warmUntil: number;
}

interface Counted extends PromptBound {
  preambleKey: string;
}

/**
 * The most tokens that a prompt should be billed as. Text that the provider has already counted, in an earlier turn or
 * in a sibling's request, has that count.
 */
export class PromptBounds {
  readonly #byLastMessage = new WeakMap<Message, Counted>();
  readonly #byPrefix = new Map<string, number>();
  /** Models that have dropped a cache entry before its time. Their caches are not counted on again. */
  readonly #forgetful = new Set<string>();
  /** The last one counted, which siblings share. */
  #preamble = { text: '', tokens: 0 };

  of(request: ModelRequest, shape: RequestShape): PromptBound {
    const { messages } = request;
    const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
    const before = messages[lastReply - 1];
    const counted = before && this.#byLastMessage.get(before);
    if (counted?.preambleKey !== shape.preambleKey) {
      return { tokens: this.#fromStart(request, shape), warmTokens: 0, warmUntil: 0 };
    }
    return { ...counted, tokens: counted.tokens + boundOf(blocksIn(messages.slice(lastReply))) };
  }

  /** The part of the prompt that is known to be in the cache now. */
  warmTokens({ model }: ModelRequest, bound: PromptBound, now: number): number {
    const isWarm = now < bound.warmUntil - EXPIRY_MARGIN_MS && !this.#forgetful.has(model.account + model.id);
    return isWarm ? bound.warmTokens : 0;
  }

  /** Takes in what the provider billed for a request, of which `expectedWarm` tokens should have been cache reads. */
  note(request: ModelRequest, shape: RequestShape, billed: Tokens, cache: { expectedWarm: number; until: number }) {
    const prompt = promptTokensOf(billed);
    const last = request.messages.at(-1);
    if (prompt === 0 || !last) return;
    if (billed.cacheRead < cache.expectedWarm) this.#forgetful.add(request.model.account + request.model.id);
    this.#byLastMessage.set(last, {
      preambleKey: shape.preambleKey,
      // Thinking goes back to the model whole, although the reply shows only a summary of it.
      tokens: prompt + billed.output,
      warmTokens: billed.cacheRead + billed.cacheWrite,
      warmUntil: cache.until,
    });
    if (this.#byPrefix.size > MAX_PREFIXES_KEPT) this.#byPrefix.clear();
    // A prefix has no more tokens than any whole prompt that began with it.
    for (const { key } of shape.prefixes) this.#byPrefix.set(key, Math.min(prompt, this.#byPrefix.get(key) ?? prompt));
  }

  #mostTokensInPreamble(text: string): number {
    if (this.#preamble.text !== text) this.#preamble = { text, tokens: mostTokensIn(text) };
    return this.#preamble.tokens;
  }

  #fromStart({ messages }: ModelRequest, { preamble, prefixes, charactersPerToken }: RequestShape): number {
    const blocks = blocksIn(messages);
    const known = prefixes.findLast(({ key }) => this.#byPrefix.has(key));
    const knownTokens = known && this.#byPrefix.get(known.key);
    // More than a token a character means that the count is mostly of the rest of that sibling's prompt, not of the
    // prefix.
    if (known && knownTokens && knownTokens < known.tokens * charactersPerToken) {
      return knownTokens + boundOf(blocks.slice(known.blocks));
    }
    return REQUEST_OVERHEAD_TOKENS + this.#mostTokensInPreamble(preamble) + boundOf(blocks);
  }
}

const blocksIn = (messages: Message[]): Block[] => messages.flatMap(({ content }) => content);

function boundOf(blocks: Block[]): number {
  return blocks.reduce(
    (sum, block) => sum + BLOCK_OVERHEAD_TOKENS + mostTokensIn(textIn(block)) + mostMediaTokens(block),
    0,
  );
}

function textIn(block: Block): string {
  if (block.type === 'text') return block.text;
  return block.type === 'tool_result' ? block.content : JSON.stringify(block);
}

/** No tokenizer makes more than one token of a byte. Only small letters and spaces are trusted to pack tighter. */
function mostTokensIn(text: string): number {
  let wordCharacters = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === 32 || (code >= 97 && code <= 122)) wordCharacters++;
  }
  return Buffer.byteLength(text) - wordCharacters + Math.ceil(wordCharacters / WORD_CHARACTERS_PER_TOKEN);
}
