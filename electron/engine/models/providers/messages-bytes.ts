import type { Message } from '../contract.ts';
import { opaqueFormat } from './blocks.ts';
import { messagesRequestWithSources } from './messages-request.ts';

const [COMMA, END] = [Buffer.from(','), Buffer.from(']}')];

/** A transcript's messages never change, so each is encoded once, and not again on every later turn. */
const encoded = new WeakMap<Message, { format: string; bytes: Buffer }>();

/** By a transcript's first message. Its requests are sent one at a time, so each can be written over the last. */
const bodies = new WeakMap<Message, Buffer>();
const LONG_BYTES = 32 * 1024;

/** A new buffer for every turn of a long agent would keep the garbage collector busy for a fifth of the run. */
function joined(parts: Buffer[], first: Message | undefined): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  if (!first || length < LONG_BYTES) return Buffer.concat(parts, length);
  const last = bodies.get(first);
  const body = last && last.length >= length ? last : Buffer.allocUnsafe(Math.ceil(length * 1.5));
  bodies.set(first, body);
  parts.reduce((at, part) => at + part.copy(body, at), 0);
  return body.subarray(0, length);
}

/** A request's parameters, and the bytes of their JSON. */
export function encodeRequest(call: Parameters<typeof messagesRequestWithSources>[0]) {
  const { params, sources } = messagesRequestWithSources(call);
  const { messages, ...rest } = params;
  const format = opaqueFormat(call.request);
  const parts: Buffer[] = [Buffer.from(`${JSON.stringify(rest).slice(0, -1)},"messages":[`)];
  for (const [index, message] of messages.entries()) {
    // Cache marks move from turn to turn, so a message that has one is not kept.
    const isMarked = Array.isArray(message.content) && message.content.some((block) => 'cache_control' in block);
    const source = isMarked ? undefined : sources[index];
    const known = source && encoded.get(source);
    const bytes = known?.format === format ? known.bytes : Buffer.from(JSON.stringify(message));
    if (source && bytes !== known?.bytes) encoded.set(source, { format, bytes });
    if (index > 0) parts.push(COMMA);
    parts.push(bytes);
  }
  return { params, bytes: joined([...parts, END], sources[0]) };
}
