import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runCommandLine } from './terminal/command-line.ts';
import { createTerminal } from './terminal/terminal.ts';

// Requests in flight outlive each young collection, so V8 would keep doubling that space, for no gain in speed.
setFlagsFromString('--semi-space-growth-factor=1');

const terminal = createTerminal(process);

// No top-level await: lazy chunks import this one, and would wait for it for ever.
void runCommandLine(process.argv.slice(2), {
  appRoot: path.join(import.meta.dirname, '..'),
  cwd: process.cwd(),
  env: { ...process.env },
  terminal,
}).then(async (code) => {
  await terminal.drain();
  process.exit(code);
});
