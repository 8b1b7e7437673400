import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { Problem } from '../../shared/problem.ts';
import { Account } from '../../shared/protocol/account.ts';

const Saved = z.object({
  chosen: z.string().optional(),
  entries: z.array(z.object({ account: Account, sealedKey: z.string().optional() })),
});
export type Saved = z.infer<typeof Saved>;

/** A file that only the user can read. It is read again when another process changes it. */
export function openAccountFile(file: string) {
  let cached: { stamp: string; saved: Saved } | undefined;
  return {
    read(): Saved {
      const stat = fs.statSync(file, { throwIfNoEntry: false });
      if (!stat) return { entries: [] };
      const stamp = `${stat.ino} ${stat.mtimeMs} ${stat.size}`;
      if (cached?.stamp !== stamp) cached = { stamp, saved: parse(file) };
      return cached.saved;
    },
    write(saved: Saved): void {
      const draft = `${file}.${process.pid}.tmp`;
      fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
      fs.writeFileSync(draft, `${JSON.stringify(saved, null, 2)}\n`, { mode: 0o600, flush: true });
      fs.renameSync(draft, file);
      cached = undefined;
    },
  };
}

function parse(file: string): Saved {
  try {
    return Saved.parse(JSON.parse(new TextDecoder().decode(fs.readFileSync(file))));
  } catch {
    // The parser's own message quotes the file, keys and all.
    throw new Problem(
      'accounts-damaged',
      `${file} can't be read as a list of accounts. Repair it, or delete it and add them again.`,
    );
  }
}
