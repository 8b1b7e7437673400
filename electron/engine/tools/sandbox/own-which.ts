import childProcess from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { findProgram } from '../../system/platform/programs.ts';

const { spawnSync } = childProcess;

/**
 * Call it in the runtime's thread alone. The runtime starts `which` to find the shell for every command, and gives it a
 * second. On a busy machine that fails the command, so the question is answered here without starting anything.
 */
export function answerWhich(): void {
  const answering = new Proxy(spawnSync, {
    apply(real, self, given: [string, string[]?]) {
      if (given[0] !== 'which') return Reflect.apply(real, self, given) as unknown;
      const found = findProgram(given[1]?.[0] ?? '', process.env);
      return { status: found ? 0 : 1, stdout: found };
    },
  });
  Object.assign(childProcess, { spawnSync: answering });
  syncBuiltinESMExports();
}
