import { Problem } from '../../../shared/problem.ts';
import { untilAborted } from '../system/deadline.ts';
import { callTool } from './call.ts';
import { createCommandChanges } from './changes/command-changes.ts';
import { recordKilledCommands } from './changes/killed-commands.ts';
import type { CallContext, ToolSessionOptions, Toolbox, ToolResult, ToolSession } from './contract.ts';
import { edit } from './files/edit.ts';
import { read } from './files/read.ts';
import { SeenFiles } from './files/seen-files.ts';
import { write } from './files/write.ts';
import { currentRepository, repositoryOf } from './git/repository.ts';
import { offerMcpTools } from './mcp/mcp-tools.ts';
import { createMcpServers, type McpServers } from './mcp/servers.ts';
import { createWebFetch, type Resolver } from './network/web-fetch.ts';
import { canSearch, createWebSearch } from './network/web-search.ts';
import { isOffered, narrowScope, withoutOthersServers } from './offer.ts';
import { createShellSandbox } from './sandbox/shell-sandbox.ts';
import { glob } from './search/glob.ts';
import { grep } from './search/grep.ts';
import { createBash } from './shell/bash.ts';
import type { Caller, Tool, ToolPorts } from './tool.ts';
import { openWorktree } from './worktrees/worktrees.ts';
import { type PlainSession, withSkills } from './skills/skill-tool.ts';
import { createFileHasher } from './traces/project-files.ts';
import { createRecorder } from './traces/recorder.ts';
import { createVerifier } from './traces/verifier.ts';
import { McpManager } from './mcp/manage.ts';

type CallStep = (use: Parameters<ToolSession['step']>[0], caller: Caller, context: CallContext) => Promise<ToolResult>;

type Parts = Pick<Caller, 'ports' | 'recorded' | 'recorder'> & {
  servers: McpServers;
  builtIn: Tool[];
  callStep: CallStep;
};

const UNNARROWED = { readOnly: false, bashClamp: undefined, toolClamp: undefined };

export function createToolbox(ports: ToolPorts & { resolver?: Resolver }): Toolbox {
  const servers = createMcpServers(ports);
  const repository = () => repositoryOf(ports);
  const sandbox = createShellSandbox(repository);
  const web = [createWebFetch(ports.resolver), createWebSearch(servers)];
  const recorded = createCommandChanges(repository);
  const builtIn = [read, glob, grep, write, edit, createBash(sandbox, recorded), ...web];
  let stepTools: Promise<Tool[]> | undefined;
  const toolsFor = (forStep: boolean) =>
    forStep
      ? (stepTools ??= import('./steps/step-tools.ts').then((steps) =>
          steps.createStepTools(sandbox, recorded, ports.resolver),
        ))
      : builtIn;
  const hasher = createFileHasher(ports);
  const recorder = createRecorder(ports, hasher);
  const callStep: CallStep = async ({ id, name, input }, caller, context) => {
    const tool = (await toolsFor(true)).find(({ spec }) => spec.name === name);
    if (!tool) throw new Error(`No step uses the tool ${name}.`);
    const result = await callTool(
      { id, find: () => ({ tool, input }) },
      { ...caller, recorder, isStep: true },
      context,
    );
    // The JSON is one line. What follows it, such as a folder's instructions, is meant for a model.
    return result.isError ? result : { ...result, content: result.content.split('\n', 1).join() };
  };
  return {
    open: (options) => openSession({ ports, servers, builtIn, callStep, recorded, recorder }, options),
    async step(use, scope, context) {
      const { runId } = scope.requester;
      if (use.name === 'Bash' && runId !== undefined) await recordKilledCommands(ports, runId);
      return callStep(use, { ports, scope, recorded, seen: new SeenFiles() }, context);
    },
    repositoryTop: async () => (await currentRepository(ports))?.checkout ?? ports.root,
    verifier: (scope, signal) => createVerifier({ caller: { ports, scope }, toolsFor, hasher, signal }),
    forgetStamps: () => recorder.forgetStamps(),
    servers: new McpManager(servers, ports),
    canSearch: (model) => canSearch(ports, model),
    async close() {
      await Promise.all([servers.close(), sandbox.close()]);
    },
  };
}

async function equip(ports: ToolPorts, servers: McpServers, options: ToolSessionOptions) {
  const { runId } = options.scope.requester;
  // Before a resumed agent can change those files again.
  if (runId !== undefined) await recordKilledCommands(ports, runId);
  const offering = offerMcpTools(servers, withoutOthersServers(options, ports.settings()));
  const mcp = await (options.signal ? untilAborted(offering, options.signal) : offering);
  return {
    mcp,
    worktree: options.isolation && (await openWorktree(ports, options.scope.requester, options)),
  };
}

async function openSession(
  { ports, servers, builtIn, callStep, recorded, recorder }: Parts,
  options: ToolSessionOptions,
): Promise<ToolSession> {
  const { model } = options;
  const release = servers.retain();
  const { mcp, worktree } = await equip(ports, servers, options).catch((error: unknown) => {
    release();
    throw error;
  });
  const scope = { ...narrowScope(options), workspace: worktree?.workspace ?? ports.root };
  const caller: Caller = { ports, scope, model, worktree, recorded, recorder, seen: options.seen ?? new SeenFiles() };

  const isUsable = ({ spec: { name }, reads }: Tool) => {
    if (name === 'Bash') return scope.bashClamp?.length !== 0;
    return name === 'WebSearch' ? canSearch(ports, model) : reads || !scope.readOnly;
  };
  const tools = builtIn.filter((tool) => isOffered(tool.spec.name, options) && isUsable(tool));
  const named = (name: string) => tools.find((tool) => tool.spec.name === name);
  const described = ({ spec, descriptionFor }: Tool) => ({
    ...spec,
    description: descriptionFor?.(ports.settings()) ?? spec.description,
  });
  const specs = [...tools.map(described), ...mcp.specs];

  function find(name: string, input: unknown) {
    const content = mcp.lookUp(name, input);
    if (content !== undefined) return { content, isError: false };
    const tool = named(name);
    const found = tool ? { tool, input } : mcp.find(name, input);
    if (found) return found;
    const names = specs.map((spec) => spec.name).join(', ') || 'none';
    throw new Problem('no-tool', `You have no tool named ${name}. Yours are: ${names}.`);
  }

  const session: PlainSession = {
    specs,
    workspace: scope.workspace,
    isParallel: (name) => named(name)?.reads ?? false,
    call: ({ id, name, input }, context) => callTool({ id, find: () => find(name, input) }, caller, context),
    // What narrows an agent's own tools doesn't bind the script that narrowed them.
    step: (use, context) => callStep(use, { ...caller, scope: { ...scope, ...UNNARROWED } }, context),
    beginReply: () => caller.seen.beginReply(),
    forgetReads: () => caller.seen.forgetText(),
    async close(finished, succeeded = finished) {
      release();
      await worktree?.close(finished ? (succeeded ? 'done' : 'failed') : 'unfinished');
    },
  };
  return withSkills(session, caller, options);
}
