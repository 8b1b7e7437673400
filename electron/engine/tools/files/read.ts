import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { z } from 'zod';
import { Problem } from '../../../../shared/problem.ts';
import { realPath } from '../../system/paths.ts';
import { createKeyBlanker } from '../hidden-keys.ts';
import { Argument, Count, defineTool, locateFile, type ToolContext, type ToolOutput } from '../tool.ts';
import { MAX_EDITED_BYTES } from './file-state.ts';
import { Page } from './page.ts';
import { isMedia, readMedia } from './read-media.ts';

const DEFAULT_LINES = 2000;
const CHUNK_BYTES = 256 * 1024;
const DEADLINE_MS = 60_000;

const Input = z.object({
  file_path: Argument,
  offset: Count.optional(),
  limit: Count.optional(),
  column: Count.optional(),
});

export const read = defineTool({
  name: 'Read',
  description: `Read a text file as numbered lines: ${DEFAULT_LINES} or limit, from line offset. column goes on in a cut line. Also shows images, and PDFs by page.`,
  reads: true,
  input: Input,
  locate: locateFile,
  describe: ({ file_path }) => ({ kind: 'path', target: file_path, text: file_path }),
  run: readFile,
});

async function readFile(input: z.infer<typeof Input>, context: ToolContext): Promise<ToolOutput> {
  const { ports, seen, signal } = context;
  const file = input.file_path;
  const stat = fs.statSync(file, { throwIfNoEntry: false });
  if (!stat) throw new Problem('no-file', `${file} does not exist. Find it with Glob.`);
  if (stat.isDirectory()) throw new Problem('not-a-file', `${file} is a folder. List it with Glob.`);
  if (!stat.isFile()) throw new Problem('not-a-file', `${file} is not a regular file.`);

  const page = new Page({ line: input.offset || 1, column: input.column || 1 }, input.limit || DEFAULT_LINES);
  // A file that could be edited is hashed to its end, so that a later change anywhere in it is noticed.
  const hash = stat.size <= MAX_EDITED_BYTES ? createHash('sha256') : null;
  const decoder = new TextDecoder();
  const blanker = createKeyBlanker(ports.models.secrets());
  const deadline = performance.now() + DEADLINE_MS;
  let isFirstChunk = true;
  for await (const chunk of chunksOf(file, stat.size)) {
    if (isFirstChunk && isMedia(chunk)) return await readMedia(input, chunk, stat.size, context);
    isFirstChunk = false;
    signal.throwIfAborted();
    if (performance.now() > deadline) throw new Problem('deadline', `Reading ${file} took too long. Use Grep.`);
    hash?.update(chunk);
    if (page.isFull && !hash) break;
    if (page.isFull) continue;
    if (chunk.includes(0))
      throw new Problem(
        'not-text',
        `${file} is binary or UTF-16, and Read shows only UTF-8, PNG, JPEG, GIF, WebP and PDF.`,
      );
    page.add(blanker.add(decoder.decode(chunk, { stream: true })));
  }
  page.add(blanker.add(decoder.decode()) + blanker.rest());
  const text = blanker.label(page.finish());
  if (hash) seen.noteRead(realPath(file), hash.digest('hex'), page.spans);
  return text;
}

/** Reading a small file in one step is several times quicker than a stream. Files under /proc have no size, and may be long. */
function chunksOf(file: string, size: number): Iterable<Buffer> | AsyncIterable<Buffer> {
  if (size > 0 && size <= CHUNK_BYTES) return [fs.readFileSync(file)];
  return fs.createReadStream(file, { highWaterMark: CHUNK_BYTES });
}
