import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from './file-errors.ts';

const FILES_AT_ONCE = 200;

/** Never follows a link. `fs.rm` starts on every file at once, which blocks for over a second on a large checkout. */
export async function removeTree(target: string | Buffer): Promise<void> {
  const stat = await unlessMissing(fs.lstat(target));
  if (!stat) return;
  if (stat.isDirectory()) {
    // Some tools, Go among them, make their folders read-only.
    if ((stat.mode & 0o700) !== 0o700) await fs.chmod(target, 0o700);
    // Names are kept as bytes, since not every one is UTF-8.
    const entries = await fs.readdir(target, { withFileTypes: true, encoding: 'buffer' });
    const inside = (name: Buffer) => Buffer.concat([Buffer.from(target), Buffer.from(path.sep), name]);
    const files = entries.filter((entry) => entry.isFile());
    for (let at = 0; at < files.length; at += FILES_AT_ONCE) {
      await Promise.all(files.slice(at, at + FILES_AT_ONCE).map(({ name }) => fs.unlink(inside(name))));
    }
    for (const entry of entries) if (!entry.isFile()) await removeTree(inside(entry.name));
  }
  // `fs.rm` would look at it all again, so it is kept for what is busy or has been filled meanwhile.
  await (stat.isDirectory() ? fs.rmdir : fs.unlink)(target).catch(() =>
    fs.rm(target, { recursive: true, force: true, maxRetries: 3 }),
  );
}
