import { hash } from 'node:crypto';
import type { Block, ModelRequest } from '../contract.ts';
import { claudeModel } from '../pricing/catalog.ts';
import { usualMediaTokens } from '../media-tokens.ts';

export const CHARACTERS_PER_TOKEN = 4;
const SHORTEST_CACHED_TOKENS = 512;

/** Claude's tokenizer has made about a third more tokens of the same text since 4.7. */
export const charactersPerTokenOf = (modelId: string) =>
  (claudeModel(modelId)?.version ?? 0) >= 4.7 ? 3 : CHARACTERS_PER_TOKEN;

export interface Prefix {
  key: string;
  tokens: number;
  /** How many of the messages' blocks it covers. */
  blocks: number;
}

/** Estimates, made before a request is sent. */
export interface RequestShape {
  charactersPerToken: number;
  tokens: number;
  /** The model, the tools and the system prompt: their hash, and their text. */
  preambleKey: string;
  preamble: string;
  /** What this transcript's last request sent, and so left in the cache. */
  earlierTokens: number;
  /** The cacheable prefixes that siblings have too, shortest first. */
  prefixes: Prefix[];
}

/** Siblings have the same preamble, so they share one copy of its text, hashed once. */
let latest = { parts: [] as unknown[], text: '', key: '' };

function preambleOf({ model, effort, system, tools }: ModelRequest) {
  const parts = [model.account, model.id, effort, tools, system];
  if (parts.every((part, index) => part === latest.parts[index])) return latest;
  const text = JSON.stringify(parts);
  return (latest = text === latest.text ? { ...latest, parts } : { parts, text, key: hash('sha1', text) });
}

export function shapeOf(request: ModelRequest): RequestShape {
  const { model, messages } = request;
  const lastReply = messages.findLastIndex((message) => message.role === 'assistant');
  const charactersPerToken = charactersPerTokenOf(model.id);
  const { text: preamble, key: preambleKey } = preambleOf(request);
  let key = preambleKey;
  let blocks = 0;
  let tokens = preamble.length / charactersPerToken;
  let earlierTokens = 0;
  const prefixes = [{ key, tokens, blocks }];
  for (const [index, { content }] of messages.entries()) {
    if (index === lastReply) earlierTokens = tokens;
    for (const block of content) {
      blocks++;
      tokens += charactersIn(block) / charactersPerToken + usualMediaTokens(block);
      if (block.type !== 'text' || !block.shared || lastReply >= 0) continue;
      key = hash('sha1', key + block.text);
      prefixes.push({ key, tokens, blocks });
    }
  }
  return {
    charactersPerToken,
    tokens,
    preambleKey,
    preamble,
    earlierTokens,
    prefixes: prefixes.filter((prefix) => prefix.tokens >= SHORTEST_CACHED_TOKENS),
  };
}

/** Each turn of a long agent counts all its earlier calls again. */
const callLengths = new WeakMap<Block, number>();

function measureCall(block: Block): number {
  const { length } = JSON.stringify(block);
  callLengths.set(block, length);
  return length;
}

function charactersIn(block: Block): number {
  switch (block.type) {
    case 'text':
      return block.text.length;
    case 'tool_result':
      return block.content.length;
    case 'tool_use':
      return callLengths.get(block) ?? measureCall(block);
    case 'opaque':
      return block.text?.length ?? 0;
  }
}
