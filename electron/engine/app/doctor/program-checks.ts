import { execFile } from 'node:child_process';
import os from 'node:os';
import { promisify } from 'node:util';
import { firstLine } from '../../../../shared/format.ts';
import { messageOf } from '../../../../shared/problem.ts';
import type { Check } from '../../../../shared/protocol/doctor.ts';
import type { Env } from '../../config/places.ts';
import { findBash, findGit, findProgram } from '../../system/platform/programs.ts';
import { installAdvice, sandboxAdvice } from '../../system/platform/remedies.ts';
import { gitEnv } from '../../tools/git/git.ts';
import { createShellSandbox } from '../../tools/sandbox/shell-sandbox.ts';
import { ripgrepPath } from '../../tools/search/ripgrep.ts';
import { sandboxKind } from '../../system/platform/traits.ts';

const TIMEOUT_MS = 20_000;
/** The first with `git init --object-format`, which worktrees use. */
const OLDEST_GIT = '2.29';
const UNCONFINED = 'Or let commands run unconfined: turn off "sandbox" in the settings, or pass --no-sandbox.';

/** The first line that a program prints. Throws what it said, if it fails. */
async function tryProgram(program: string | undefined, args: string[], env: Env): Promise<string> {
  if (!program) throw new Error('Not found.');
  const options = { cwd: os.tmpdir(), env: gitEnv(env), timeout: TIMEOUT_MS, windowsHide: true };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error: unknown) => {
    const said = error instanceof Error && 'stderr' in error ? String(error.stderr).trim() : '';
    throw new Error(firstLine(said || messageOf(error), 300));
  });
  return firstLine(stdout, 100).trim();
}

const checkOf = (name: Check['name'], remedy: string, trial: Promise<string>): Promise<Check> =>
  trial.then(
    (detail) => ({ name, status: 'ok', detail }),
    (error: unknown) => ({ name, status: 'failed', detail: messageOf(error), remedy }),
  );

export function checkGit(env: Env): Promise<Check> {
  const trial = tryProgram(findGit(env), ['--version'], env).then((said) => {
    const version = /\d+\.\d+/.exec(said)?.[0] ?? '';
    if (version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) >= 0) return said;
    throw new Error(`${said} is too old: worktrees need ${OLDEST_GIT} or later.`);
  });
  return checkOf('git', installAdvice('git'), trial);
}

export const checkShell = (env: Env): Promise<Check> =>
  checkOf('shell', installAdvice('bash'), tryProgram(findBash(env), ['-c', 'echo bash $BASH_VERSION'], env));

export function checkRipgrep(env: Env): Promise<Check> {
  const remedy = 'Glob and Grep need it. Install Fanout again on this system, with its optional dependencies.';
  return checkOf(
    'ripgrep',
    remedy,
    ripgrepPath().then((program) => tryProgram(program, ['--version'], env)),
  );
}

export async function checkSandbox(env: Env, { isOn, quick }: { isOn: boolean; quick: boolean }): Promise<Check> {
  const name = 'sandbox';
  if (!isOn) return { name, status: 'ok', detail: 'Turned off in the settings, so commands run unconfined.' };
  const fault = (await programFault(env)) ?? (quick ? null : await trialFault(env));
  if (fault === null) return { name, status: 'ok', detail: 'Commands are confined.' };
  const detail = `Only read-only commands run: ${fault.replace(/\.$/, '')}.`;
  return {
    name,
    status: 'failed',
    detail,
    remedy: `${sandboxAdvice() ?? 'Start Fanout outside any other sandbox.'} ${UNCONFINED}`,
  };
}

async function programFault(env: Env): Promise<string | null> {
  if (sandboxKind() === null) return 'Windows has no sandbox';
  if (sandboxKind() !== 'bubblewrap') return null;
  const missing = ['bwrap', 'socat'].filter((program) => !findProgram(program, env));
  if (missing.length > 0) return `there is no ${missing.join(' or ')}`;
  const args = ['--unshare-net', '--unshare-pid', '--ro-bind', '/', '/', '/bin/sh', '-c', ':'];
  return tryProgram(findProgram('bwrap', env), args, env).then(() => null, messageOf);
}

function trialFault(env: Env): Promise<string | null> {
  const sandbox = createShellSandbox(() => Promise.resolve(null));
  return sandbox.fault(env).finally(() => sandbox.close());
}
