import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import { Account } from '../../../../shared/protocol/account.ts';
import { readText, stampOfFile } from '../../config/files.ts';
import { keepFresh } from '../../config/fresh.ts';
import { replaceFile } from '../../system/platform/replace-file.ts';

export const Saved = z.object({
  chosen: z.string().optional(),
  /** By account name, whether its last test passed. */
  tests: z.array(z.object({ name: z.string(), ok: z.boolean() })).optional(),
  entries: z.array(z.object({ account: Account, sealedKey: z.string().optional() })),
});
export type Saved = z.infer<typeof Saved>;

/** A file that only the user can read. It is read again when another process changes it. */
export function openAccountFile(file: string) {
  const saved = keepFresh(
    () => stampOfFile(file),
    (): Saved => (fs.existsSync(file) ? parse(file) : { entries: [] }),
  );
  return {
    read: (): Saved => saved.get(),
    change(edit: (current: Saved) => Saved): void {
      saved.forget();
      const next = edit(saved.get());
      const draft = `${file}.${process.pid}.tmp`;
      fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
      fs.writeFileSync(draft, `${JSON.stringify(next, null, 2)}\n`, { mode: 0o600, flush: true });
      replaceFile(draft, file);
      saved.forget();
    },
  };
}

function parse(file: string): Saved {
  try {
    return Saved.parse(JSON.parse(readText(file) ?? ''));
  } catch (error) {
    // A parser's own message quotes the file, keys and all.
    const cause = error instanceof SyntaxError || error instanceof z.ZodError ? '' : `: ${messageOf(error)}`;
    throw new Problem(
      'accounts-damaged',
      `${file} can't be read as a list of accounts${cause}. Repair it, or delete it and add them again.`,
    );
  }
}
