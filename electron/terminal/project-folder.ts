import fs from 'node:fs';
import path from 'node:path';
import { usageProblem } from './arguments.ts';
import type { Context } from './context.ts';

/** The folder that the app opens. `undefined` leaves it to reopen the last one, or to ask. */
export function projectFolder({ command, operands: [named], options, cwd }: Context): string | undefined {
  if (named === undefined) return options.recent ? undefined : cwd;
  const folder = path.resolve(cwd, named);
  if (fs.existsSync(folder) && fs.statSync(folder).isDirectory()) return folder;
  const doubt = command === 'open' ? `"${named}" is not a command, and there` : 'There';
  throw usageProblem(`${doubt} is no folder at ${folder}. Check the path.`);
}
