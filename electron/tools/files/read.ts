import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import { z } from 'zod';
import { countOf } from '../../../shared/format.ts';
import { Problem } from '../../../shared/problem.ts';
import { unlessMissing } from '../../system/file-errors.ts';
import { realPath } from '../../system/paths.ts';
import { Argument, Count, defineTool, locateFile, type ToolContext } from '../tool.ts';
import { MAX_EDITED_BYTES } from './file-state.ts';

const DEFAULT_LINES = 2000;
const MAX_LINE_CHARS = 5000;
const MAX_CHARS = 100_000;
const CHUNK_BYTES = 256 * 1024;
const DEADLINE_MS = 60_000;

const Input = z.object({ file_path: Argument, offset: Count.optional(), limit: Count.optional() });

export const read = defineTool({
  name: 'Read',
  description: `Read a text file as numbered lines: ${DEFAULT_LINES} or limit, from line offset.`,
  reads: true,
  input: Input,
  locate: locateFile,
  describe: ({ file_path }) => ({ kind: 'path', target: file_path, text: file_path }),
  run: readLines,
});

async function readLines(input: z.infer<typeof Input>, { seen, signal }: ToolContext): Promise<string> {
  const file = input.file_path;
  const stat = await unlessMissing(fs.stat(file));
  if (!stat) throw new Problem('no-file', `${file} does not exist. Find it with Glob.`);
  if (stat.isDirectory()) throw new Problem('not-a-file', `${file} is a folder. List it with Glob.`);
  if (!stat.isFile()) throw new Problem('not-a-file', `${file} is not a regular file.`);

  const page = createPage(input.offset || 1, input.limit || DEFAULT_LINES);
  // A file that could be edited is hashed to its end, so that a later change anywhere in it is noticed.
  const hash = stat.size <= MAX_EDITED_BYTES ? createHash('sha256') : null;
  const decoder = new TextDecoder();
  const deadline = performance.now() + DEADLINE_MS;
  for await (const chunk of chunksOf(file, stat.size)) {
    signal.throwIfAborted();
    if (performance.now() > deadline) throw new Problem('deadline', `Reading ${file} took too long. Use Grep.`);
    hash?.update(chunk);
    if (page.isFull() && !hash) break;
    if (page.isFull()) continue;
    if (chunk.includes(0)) throw new Problem('not-text', `${file} is binary or UTF-16, and Read shows only UTF-8.`);
    page.add(decoder.decode(chunk, { stream: true }));
  }
  page.add(decoder.decode());
  if (hash) seen.set(realPath(file), hash.digest('hex'));
  return page.finish();
}

async function* chunksOf(file: string, size: number): AsyncGenerator<Buffer> {
  const handle = await fs.open(file);
  try {
    const buffer = Buffer.allocUnsafe(Math.min(size || CHUNK_BYTES, CHUNK_BYTES));
    for (let done = 0; size === 0 || done < size;) {
      const { bytesRead } = await handle.read(buffer);
      if (bytesRead === 0) return;
      done += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await handle.close();
  }
}

/** Collects the wanted lines of text that arrives in pieces. */
function createPage(first: number, limit: number) {
  const lines: string[] = [];
  let number = 1;
  let partial = '';
  let chars = 0;
  let full = false;

  function take(line: string): void {
    full = lines.length >= limit || chars >= MAX_CHARS;
    if (full) return;
    if (number >= first) {
      const text = line.endsWith('\r') ? line.slice(0, -1) : line;
      const shown = text.length > MAX_LINE_CHARS ? `${text.slice(0, MAX_LINE_CHARS).toWellFormed()}[line cut]` : text;
      chars += shown.length + 1;
      lines.push(`${number}\t${shown}`);
    }
    number++;
  }

  return {
    isFull: () => full,
    add(text: string): void {
      const pieces = (partial + text).split('\n');
      partial = (pieces.pop() ?? '').slice(0, MAX_LINE_CHARS + 2);
      for (const piece of pieces) take(piece);
    },
    finish(): string {
      if (partial) take(partial);
      if (full) lines.push(`[More follows: offset ${number}]`);
      return lines.join('\n') || (number === 1 ? '[Empty file]' : `[The file has only ${countOf(number - 1, 'line')}]`);
    },
  };
}
