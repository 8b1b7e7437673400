import path from 'node:path';
import type { Need } from '../../permissions/rules/need.ts';
import { toolNeeds } from '../../permissions/rules/tool-needs.ts';
import type { TraceEntry } from '../../store/traces.ts';
import { systemClock } from '../../system/clock.ts';
import { isInside, realPath, shortPath } from '../../system/paths.ts';
import { statedWrites } from '../changes/stated-writes.ts';
import { isInert } from '../shell/inert.ts';
import type { ToolContext } from '../tool.ts';
import type { Worktree } from '../worktrees/worktrees.ts';
import { isCheck } from './checks.ts';
import { changedFiles, type FileHasher, type ProjectFiles } from './project-files.ts';

/** Stands for files that may have changed under a command. No project has this digest, so the command runs again. */
export const IN_DOUBT = '';

/** The time is compared with files' own, so it is the system's. */
export const wrote = (files: [string, string][], doubtful?: string[]): TraceEntry => ({
  kind: 'wrote',
  at: systemClock.now(),
  files,
  doubtful,
});

const ran = (project: string): TraceEntry => ({ kind: 'ran', project });

/** A call that may write. `file` is that of a Write or Edit, and `overlaps` are the calls that ran during a command. */
interface Effect {
  file?: string;
  /** Whether it says that it may write to the file with this path from the root. */
  covers: (name: string) => boolean;
  overlaps: Omit<Effect, 'overlaps'>[];
}

interface WatchedCall {
  tool: string;
  input: Record<string, unknown>;
  /** Takes the entry that stands if the call never ends, where that is known not to be a write. */
  ifCutOff: (entry: TraceEntry) => void;
}

/** Works out what each call did to the project, although other calls and the user may be changing it too. */
export class EffectWatch {
  readonly #hasher: FileHasher;
  readonly #underWay = new Set<Effect>();

  constructor(hasher: FileHasher) {
    this.#hasher = hasher;
  }

  /** Calls `run`, and gives its result with the entry for its trace. */
  async watch<Result>(call: WatchedCall, context: ToolContext, run: () => Promise<Result>) {
    const { tool, input } = call;
    const { ports, scope, worktree } = context;
    if (tool === 'Bash' && worktree) {
      const entry = await this.#inWorktree(worktree, context);
      return { result: await run(), entry };
    }
    if (tool === 'Bash') return this.#command(call, context, run);
    if ((tool !== 'Write' && tool !== 'Edit') || typeof input.file_path !== 'string')
      return { result: await run(), entry: wrote([]) };
    const file = realPath(input.file_path);
    if (worktree && isInside(worktree.folder, file))
      return { result: await run(), entry: { kind: 'unchecked' } satisfies TraceEntry };
    const name = shortPath(realPath(ports.root), file);
    const before = await this.#hasher.ofFile(file, scope);
    const result = await this.#during({ file: name, covers: (other) => other === name, overlaps: [] }, run);
    const after = await this.#hasher.ofFile(file, scope);
    // An edit that failed, or that changed nothing, is like a command that changed nothing. A step's edit only asks
    // for permission, and `fanout.apply()` writes afterwards.
    const project = before === after && !context.isStep ? await this.#scan(context) : undefined;
    return { result, entry: project ? ran(project.digest) : wrote([[name, after]]) };
  }

  /** A worktree has the project's files as they were when its snapshot was taken. */
  async #inWorktree({ commit, takenAt }: Worktree, { scope }: ToolContext): Promise<TraceEntry> {
    const project = await this.#hasher.atCommit(commit, scope).catch(() => undefined);
    if (!project) return wrote([]);
    return ran(Math.max(project.writtenAt, project.listChangedAt) <= takenAt ? project.digest : IN_DOUBT);
  }

  async #command<Result>({ input, ifCutOff }: WatchedCall, context: ToolContext, run: () => Promise<Result>) {
    const { workspace } = context.scope;
    const needs = await toolNeeds('Bash', input, workspace, context.ports.places.userHome);
    const { covers } = statedWrites(needs, workspace);
    const effect: Effect = { covers: (name) => covers(path.resolve(workspace, name)), overlaps: [] };
    return this.#during(effect, async () => {
      const before = await this.#scan(context);
      if (before && isCheck(needs)) ifCutOff(ran(before.digest));
      const result = await run();
      const after = before && (await this.#scan(context));
      return { result, entry: before && after ? entryFor(needs, effect, before, after) : wrote([]) };
    });
  }

  async #during<Result>(effect: Effect, run: () => Promise<Result>): Promise<Result> {
    for (const other of this.#underWay) {
      if (other.file === undefined) other.overlaps.push(effect);
      if (effect.file === undefined) effect.overlaps.push(other);
    }
    this.#underWay.add(effect);
    return run().finally(() => this.#underWay.delete(effect));
  }

  /** A scan can fail, as when the project's folder is taken away. The command then counts as a write. */
  #scan({ scope }: ToolContext): Promise<ProjectFiles | undefined> {
    return this.#hasher.ofProject(scope).catch(() => undefined);
  }
}

function entryFor(needs: Need[], effect: Effect, before: ProjectFiles, after: ProjectFiles): TraceEntry {
  if (before.digest === after.digest) return ran(after.digest);
  const changed = changedFiles(before, after);
  const byOthers = new Set(effect.overlaps.map(({ file }) => file));
  const unexplained = changed.map(([name]) => name).filter((name) => !byOthers.has(name));
  // Commands leave reports and caches behind. A file of a kind that the project already had may well be the user's edit.
  const kinds = new Set(before.hashes.keys().map((name) => path.extname(name)));
  const doubtful = unexplained.filter(
    (name) => kinds.has(path.extname(name)) && ![effect, ...effect.overlaps].some(({ covers }) => covers(name)),
  );
  const mayBeOwn = isCheck(needs) ? [] : unexplained.filter(isInert(needs) ? effect.covers : () => true);
  return mayBeOwn.length > 0 ? wrote(changed, doubtful) : ran(doubtful.length > 0 ? IN_DOUBT : after.digest);
}
