import path from 'node:path';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import type { Observation } from '../../store/traces.ts';
import { realPath, shortPath } from '../../system/paths.ts';
import { errorResult, success } from '../call.ts';
import { SeenFiles } from '../files/seen-files.ts';
import { toolTarget } from '../target.ts';
import type { Caller, PreparedCall, Tool, ToolContext } from '../tool.ts';
import { fromPortable } from './portable.ts';
import type { FileHasher, ProjectFiles } from './project-files.ts';
import { instructionsDigest, observationOf, skillObservation } from './recorder.ts';
import { maySkipRepeat, stampFor } from './stamps/call-stamp.ts';
import { FolderStamps } from './stamps/folder-stamps.ts';

/** A read-only command that takes longer than this is not waited for, and counts as changed. */
const MAX_COMMAND_MS = 10_000;

/** `now` is the observation as it would be recorded today. `file` is set where one file's content is what differs. */
export type Recheck = { holds: true; now: Observation } | { holds: false; why: string; file?: string };

/** Looks at the project as it is now, and remembers what it finds: take a new one once files may have changed. */
export interface Verifier {
  /** With `wasApproved`, a file that the user was asked about holds while it is untouched, though it is never read. */
  check(seen: Observation, wasApproved: boolean): Promise<Recheck>;
  project(): Promise<ProjectFiles>;
  /** `name` is as a trace has it. */
  hashOf(name: string): Promise<string>;
}

interface Parts {
  caller: Pick<Caller, 'ports' | 'scope'>;
  toolsFor: (forStep: boolean) => Tool[] | Promise<Tool[]>;
  hasher: FileHasher;
  signal: AbortSignal;
}

export function createVerifier({ caller, toolsFor, hasher, signal }: Parts): Verifier {
  const { ports, scope } = caller;
  const forAgents: ToolContext = {
    ...caller,
    signal,
    seen: new SeenFiles(),
    permitFetch: () => Promise.reject(new Problem('denied', 'A check does not reach the network.')),
  };
  const findings = new Map<string, Promise<Recheck>>();
  const accesses = new Map<string, ReturnType<typeof ports.permissions.readAccess>>();
  const folders = new FolderStamps();
  let project: Promise<ProjectFiles> | undefined;

  /** Rules judge a search by its folder alone, and thousands of searches often share one. */
  function accessTo(tool: string, call: PreparedCall) {
    const { input } = call;
    const key = `${tool} ${tool === 'Grep' ? String(input.path) : JSON.stringify(input)}`;
    // The sandbox is slow to look for, and rules care only whether a command leaves it.
    const access =
      accesses.get(key) ??
      (input.unsandboxed
        ? call.sandbox().then((sandbox) => ports.permissions.readAccess({ tool, input, sandbox }, scope))
        : ports.permissions.readAccess({ tool, input }, scope));
    accesses.set(key, access);
    return access;
  }

  async function check(seen: Observation, wasApproved: boolean): Promise<Recheck> {
    if (seen.tool === 'Skill') return checkSkill(seen, caller);
    const context = { ...forAgents, isStep: seen.forStep };
    const tool = (await toolsFor(seen.forStep ?? false)).find(({ spec }) => spec.name === seen.tool);
    if (!tool) throw new Error(`${seen.tool} is not a tool that only reads`);
    const input = JSON.parse(fromPortable(seen.input, ports.root)) as object;
    const call = tool.prepare(seen.tool === 'Bash' ? { ...input, timeout: MAX_COMMAND_MS } : input, context);
    const use = { tool: seen.tool, input: call.input };
    const { access, needs } = await accessTo(seen.tool, call);
    if (access !== 'deny' && instructionsDigest(use, context) !== seen.instructions)
      return { holds: false, why: `the instructions for ${subjectOf(seen.tool, call, ports.root)} changed` };
    const mayStamp = access === 'allow' || (access === 'ask' && wasApproved && seen.tool === 'Read');
    const stamp = mayStamp ? await stampFor({ ...use, needs }, context, folders) : undefined;
    if (stamp !== undefined && stamp === seen.stamp) return { holds: true, now: seen };
    if (access !== 'allow')
      return { holds: false, why: `${subjectOf(seen.tool, call, ports.root)} may not be checked` };
    const result = await call.run(true).then(success, errorResult);
    signal.throwIfAborted();
    const { digest } = observationOf({ ...use, readOnly: true }, result, context);
    if (digest === seen.digest)
      return { holds: true, now: { ...seen, stamp: maySkipRepeat(result) ? stamp : undefined } };
    const file = seen.tool === 'Read' ? realPath(String(call.input.file_path)) : undefined;
    const why = `${subjectOf(seen.tool, call, ports.root)} changed`;
    return { holds: false, why, file: file && shortPath(realPath(ports.root), file) };
  }

  return {
    check(seen, wasApproved) {
      const { tool, forStep, input, digest, instructions, stamp } = seen;
      const key = [tool, forStep, input, digest, instructions, stamp, wasApproved].join('\0');
      const finding =
        findings.get(key) ??
        check(seen, wasApproved).catch((error: unknown): Recheck => {
          signal.throwIfAborted();
          return { holds: false, why: `a ${seen.tool} call could not be checked: ${messageOf(error)}` };
        });
      findings.set(key, finding);
      return finding;
    },
    project: () => (project ??= hasher.ofProject(scope)),
    hashOf: (name) => hasher.ofFile(path.resolve(realPath(ports.root), name), scope),
  };
}

async function checkSkill(seen: Observation, { ports, scope }: Parts['caller']): Promise<Recheck> {
  const input = JSON.parse(seen.input) as { skill: string };
  if ((await ports.permissions.readAccess({ tool: 'Skill', input }, scope)).access === 'deny')
    return { holds: false, why: `the skill ${input.skill} may not be checked` };
  const holds = skillObservation(input.skill, ports).digest === seen.digest;
  return holds ? { holds, now: seen } : { holds, why: `the skill ${input.skill} changed` };
}

function subjectOf(tool: string, { input }: PreparedCall, root: string): string {
  const target = toolTarget(tool, input, root);
  if (tool === 'Read') return target;
  if (tool === 'Bash') return `the output of “${target}”`;
  if (tool === 'Grep') return `the search for “${target}”`;
  return `the list of ${path.posix.join(shortPath(root, String(input.path)), target)}`;
}
