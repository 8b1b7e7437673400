import { messageOf } from '../../../../shared/problem.ts';
import { DOUBT, type Doubt } from '../../store/changes.ts';
import { createLocks } from '../../system/locks.ts';
import { realPath } from '../../system/paths.ts';
import type { Repository } from '../git/repository.ts';
import type { Caller } from '../tool.ts';
import { saveIfKilled } from './killed-commands.ts';
import { type ProjectWatch, type Observations, watchProject } from './project-watch.ts';
import { filesEditedByRun, noteUnrecorded, prepareRecord } from './edits.ts';
import type { StatedWrites } from './stated-writes.ts';

/** The author recorded when several agents' commands ran at once and any of them could have made the change. */
const SEVERAL = { agentId: -1, label: 'Commands of several agents' };

interface Running extends Pick<StatedWrites, 'names' | 'rewrites'> {
  caller: Caller;
}

export type CommandChanges = ReturnType<typeof createCommandChanges>;

/** Records what agents' shell commands change in the project, so that the user can review and revert it. */
export function createCommandChanges(repository: () => Promise<Repository>) {
  const withLock = createLocks();
  const running = new Set<Running>();
  const prepareForKill = createKillGuard();
  let watch: ProjectWatch | undefined;
  let observations: Observations = new Map();

  async function begin(command: Running): Promise<void> {
    const found = await repository();
    // Without git's index there is nothing to compare the project with.
    if (!found) return noteUnrecorded(command.caller, realPath(command.caller.ports.root));
    watch ??= await watchProject(command.caller.ports, found, observations);
    observations = watch.known;
    running.add(command);
    prepareForKill(watch, found, running);
  }

  async function end(command: Running): Promise<void> {
    if (!watch || !running.has(command)) return;
    try {
      const suspects = [...running].map(withRewrittenFiles);
      for await (const { file, before, after } of watch.differences()) {
        const { author, uncertain } = authorOf(file, command, suspects);
        if (before === undefined || after === undefined) noteUnrecorded(author, file);
        else (await prepareRecord(author, file, before, after))?.({ uncertain });
      }
    } finally {
      running.delete(command);
      const idle = running.size === 0 ? watch : undefined;
      if (idle) watch = undefined;
      prepareForKill(watch, await repository(), running);
      await idle?.close();
    }
  }

  /** A fault in the recording doesn't undo or hide the command's work: it is added to the output. */
  return async function recorded<Result extends { output: string }>(
    command: Running,
    run: () => Promise<Result>,
  ): Promise<Result> {
    if (command.caller.worktree || command.caller.scope.requester.runId === undefined) return run();
    let note = '';
    const attempt = (stage: typeof begin) =>
      withLock('watch', () => stage(command)).catch((error: unknown) => {
        note = `\n[Its changes could not be recorded for review: ${messageOf(error)}]`;
      });
    await attempt(begin);
    const result = await run().finally(() => attempt(end));
    return { ...result, output: result.output + note };
  };
}

/** A formatter is run for the files that the run has edited, so it counts as naming them. */
function withRewrittenFiles(command: Running): Running {
  if (!command.rewrites) return command;
  const edited = filesEditedByRun(command.caller);
  return { ...command, names: (file) => edited.has(file) || command.names(file) };
}

function authorOf(file: string, ended: Running, suspects: Running[]): { author: Caller; uncertain: Doubt } {
  const naming = suspects.filter(({ names }) => names(file));
  const [first = ended, ...others] = naming.length > 0 ? naming : suspects;
  const { scope } = first.caller;
  const uncertain = naming.length === 0 ? DOUBT.whole : DOUBT.part;
  if (others.every(({ caller }) => caller.scope === scope)) return { author: first.caller, uncertain };
  const requester = { ...scope.requester, ...SEVERAL };
  return { author: { ...first.caller, scope: { ...scope, requester } }, uncertain };
}

/** Gives a function to call whenever the running commands change. Each call replaces what the last one arranged. */
function createKillGuard() {
  let revoke: (() => void) | undefined;
  return (watch: ProjectWatch | undefined, repository: Repository, running: Set<Running>): void => {
    revoke?.();
    const [first] = running;
    if (!watch || !repository || !first) return;
    const { author } = authorOf('', first, [...running]);
    revoke = saveIfKilled(
      watch,
      { ...author, ports: { ...author.ports, root: realPath(author.ports.root) } },
      repository,
    );
  };
}
