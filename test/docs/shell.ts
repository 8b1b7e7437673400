import { execFile } from 'node:child_process';
import { BIN, type Workspace } from '../support/workspace.ts';

/** Runs a page's commands in the project, with `fanout` defined, up to the first that fails. */
export function inBash(space: Workspace, commands: string) {
  const script = `exec 2>&1\nfanout() { "$NODE" "$BIN" "$@"; }\n${commands}`;
  const env = space.environment({ NODE: process.execPath, BIN });
  return new Promise<{ code: unknown; output: string }>((resolve) => {
    execFile('bash', ['-ec', script], { cwd: space.project, env }, (error, output) =>
      resolve({ code: error ? error.code : 0, output }),
    );
  });
}
