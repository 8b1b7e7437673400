import type Anthropic from '@anthropic-ai/sdk';
import type { Message } from '../contract.ts';
import { opaqueFormat } from './blocks.ts';
import { messagesRequestWithSources } from './messages-request.ts';

const [COMMA, END] = [Buffer.from(','), Buffer.from(']}')];

/** A transcript's messages never change, so one is encoded again only when its cache marks or its format do. */
const encoded = new WeakMap<Message, { variant: string; bytes: Buffer }>();

/** By a transcript's first message. Its requests are sent one at a time, so each can be written over the last. */
const bodies = new WeakMap<Message, { body: Buffer; parts: Buffer[] }>();
const LONG_BYTES = 32 * 1024;

/** A new buffer for every turn of a long agent would keep the garbage collector busy for a fifth of the run. */
function joined(parts: Buffer[], first: Message | undefined): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  if (!first || length < LONG_BYTES) return Buffer.concat(parts, length);
  let last = bodies.get(first);
  if (!last || last.body.length < length) last = { body: Buffer.allocUnsafe(Math.ceil(length * 1.5)), parts: [] };
  const { body } = last;
  let [at, isInPlace] = [0, true];
  for (const [index, part] of parts.entries()) {
    const before = last.parts[index];
    isInPlace &&= part === before || (before?.equals(part) ?? false);
    at += isInPlace ? part.length : part.copy(body, at);
  }
  bodies.set(first, { body, parts });
  return body.subarray(0, length);
}

function marksOf({ content }: Anthropic.MessageParam): string {
  if (typeof content === 'string' || !content.some((block) => 'cache_control' in block)) return '';
  return JSON.stringify(content.map((block) => 'cache_control' in block && block.cache_control));
}

/** The bytes of a request's JSON, and its parameters without the messages, which the SDK would otherwise look through. */
export function encodeRequest(call: Parameters<typeof messagesRequestWithSources>[0]) {
  const { params, sources } = messagesRequestWithSources(call);
  const { messages, ...rest } = params;
  const format = opaqueFormat(call.request);
  const parts: Buffer[] = [Buffer.from(`${JSON.stringify(rest).slice(0, -1)},"messages":[`)];
  for (const [index, message] of messages.entries()) {
    const [source, variant] = [sources[index], format + marksOf(message)];
    const known = source && encoded.get(source);
    const bytes = known?.variant === variant ? known.bytes : Buffer.from(JSON.stringify(message));
    if (source && bytes !== known?.bytes) encoded.set(source, { variant, bytes });
    if (index > 0) parts.push(COMMA);
    parts.push(bytes);
  }
  return { params: { ...rest, messages: [] }, bytes: joined([...parts, END], sources[0]) };
}
