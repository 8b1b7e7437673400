import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import type { z } from 'zod';
import { Problem } from '../../../../shared/problem.ts';
import type { ApprovalRequest } from '../../../../shared/protocol/approval.ts';
import { withDeadline } from '../../system/deadline.ts';
import { createLocks } from '../../system/locks.ts';
import { isInside, realPath, shortPath } from '../../system/paths.ts';
import { noteOwnWrite } from '../changes/project-watch.ts';
import { prepareRecord } from '../changes/edits.ts';
import { defineTool, locateFile, type Tool, type ToolContext } from '../tool.ts';
import { diffFile } from './file-diff.ts';
import { hashOf, MAX_EDITED_BYTES, readState, stageFile, isUnchanged } from './file-state.ts';
import { END, type Position, START } from './seen-files.ts';

const DEADLINE_MS = 60_000;
const BOM = '\uFEFF';
const NEW_FILE_MODE = fs.constants.S_IFREG | 0o666;
const withLock = createLocks();

/** What Write and Edit each do to a file's text. */
export interface Rewrite {
  file: string;
  /** `text` has no BOM, and is `null` for a new file. `unseen` is the first place that the caller has not seen. */
  change(text: string | null, unseen: Position | undefined): string;
  /** The requested edit. The approval card shows this if the edit can't be applied to the file. */
  intent: { from: string; to: string };
}

export function defineRewriter<Input extends { file_path: string }>(definition: {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  rewriteOf: (input: Input) => Rewrite;
}): Tool {
  const inTime = <Value>(
    work: (rewrite: Rewrite, context: ToolContext) => Promise<Value>,
    input: Input,
    context: ToolContext,
  ) =>
    withDeadline(
      { what: `The disk that holds ${input.file_path}`, ms: DEADLINE_MS, signal: context.signal },
      (signal) => work(definition.rewriteOf(input), { ...context, signal }),
    );
  return defineTool<Input>({
    ...definition,
    reads: false,
    locate: locateFile,
    describe: (input, context) => inTime(describeRewrite, input, context),
    async run(input, context) {
      await inTime(applyRewrite, input, context);
      return 'Saved.';
    },
  });
}

async function describeRewrite(rewrite: Rewrite, context: ToolContext): Promise<ApprovalRequest['detail']> {
  const target = shortPath(context.scope.workspace, rewrite.file);
  const real = realPath(rewrite.file);
  const { before, after } = await plan(rewrite, real, context).catch((error: unknown) => {
    // If the caller has not read the file, an error such as "old_string is not in the file" would leak its contents
    // before approval.
    if (context.seen.hashOf(real)) throw error;
    const state = (text: string) => ({ bytes: Buffer.from(text), mode: NEW_FILE_MODE });
    return { before: state(rewrite.intent.from), after: state(rewrite.intent.to) };
  });
  return { kind: 'diff', target, text: (await diffFile(target, before, after)).text };
}

async function applyRewrite(rewrite: Rewrite, context: ToolContext): Promise<void> {
  const real = realPath(rewrite.file);
  await withLock(real, async () => {
    const { before, after } = await plan(rewrite, real, context);
    if (before) await fs.promises.access(real, fs.constants.W_OK);
    const inWorktree = context.worktree && isInside(context.worktree.folder, real);
    const record = inWorktree ? undefined : await prepareRecord(context, real, before, after);
    const staged = await stageFile(real, after, { exactMode: before !== null });
    try {
      context.signal.throwIfAborted();
      if (realPath(rewrite.file) !== real || !isUnchanged(real, before)) throw changedUnseen(rewrite.file);
      // Record first: an edit that a crash left in place must still be revertible.
      record?.();
      if (inWorktree) context.worktree?.noteWrite(real);
      staged.commit();
      noteOwnWrite({ file: real, before, after });
    } finally {
      await staged.discard();
    }
    const { seen } = context;
    // An edit moves lines about, so the parts of a file that was only partly seen count for nothing afterwards.
    if (!before?.bytes.length || !seen.firstUnseen(real)) seen.note(real, hashOf(after.bytes), [[START, END]]);
    else if (seen.hashOf(real)) seen.note(real, hashOf(after.bytes), []);
  });
}

async function plan({ file, ...rewrite }: Rewrite, real: string, { seen }: ToolContext) {
  const before = await readState(real, MAX_EDITED_BYTES);
  if (before && (!isUtf8(before.bytes) || before.bytes.includes(0))) {
    throw new Problem('not-text', `${file} is not UTF-8 text, and editing would corrupt it. Use a command.`);
  }
  const seenHash = seen.hashOf(real);
  if (seenHash && seenHash !== (before ? hashOf(before.bytes) : undefined)) {
    if (before) throw changedUnseen(file);
    seen.forget(real);
    throw new Problem(
      'changed-unseen',
      `${file} was deleted after you read it. Write it again only if it should exist.`,
    );
  }
  const text = before?.bytes.toString() ?? null;
  const bom = text?.startsWith(BOM) ? BOM : '';
  const changed = rewrite.change(text?.slice(bom.length) ?? null, seen.firstUnseen(real));
  if (!changed.isWellFormed()) throw new Problem('bad-edit', 'That would leave half of a character in the file.');
  const bytes = Buffer.from(changed.startsWith(BOM) ? changed : bom + changed);
  if (bytes.length > MAX_EDITED_BYTES) throw tooLarge();
  return { before, after: { bytes, mode: before?.mode ?? NEW_FILE_MODE } };
}

function changedUnseen(file: string): Problem {
  return new Problem('changed-unseen', `${file} has changed since you read it. Read it again, then redo your edit.`);
}

export function tooLarge(): Problem {
  return new Problem('too-large', `The file would be over ${MAX_EDITED_BYTES >> 20} MiB. Use a command.`);
}
