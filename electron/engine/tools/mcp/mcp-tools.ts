import { z } from 'zod';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import type { ToolSpec } from '../../models/contract.ts';
import type { ToolSessionOptions } from '../contract.ts';
import { isOffered, wantsServer } from '../offer.ts';
import { capped } from '../output.ts';
import { parseInput, unquoteInput, specOf, type Tool } from '../tool.ts';
import type { McpServers } from './servers.ts';
import { isServerFault } from './server.ts';

/** Past this, every request would pay for tools that few agents use, so they are looked up on demand. */
const MAX_INLINE_CHARS = 8000;
/** Providers refuse a longer name. */
const MAX_NAME_CHARS = 64;
const MAX_FOUND = 5;

const Arguments = z.record(z.string(), z.unknown());
const SearchInput = z.object({ query: z.string() });
const CallInput = z.object({ name: z.string(), input: z.looseObject({}).optional() });

/** The MCP tools of one agent or conversation. */
export async function offerMcpTools(servers: McpServers, options: ToolSessionOptions) {
  const listings = await servers.list((prefix) => wantsServer(prefix, options));
  const faults = listings.flatMap(({ fault }) => fault ?? []);
  for (const fault of faults) servers.tellOnce(options.scope, fault);
  const all = listings.flatMap(({ specs }) => specs).filter(({ name }) => isOffered(name, options));
  const onDemand = isLarge(all) || faults.length > 0;

  return {
    specs: [...(isLarge(all) ? [] : all), ...(onDemand ? onDemandSpecs(all) : [])],
    /**
     * Answers McpSearch. It needs no permission, since it only shows tool definitions that were left out to save
     * tokens.
     */
    lookUp: (name: string, input: unknown): string | undefined =>
      onDemand && name === 'McpSearch' ? lookUp(all, faults, parseInput(name, SearchInput, input).query) : undefined,
    /** McpCall stands for the tool that it names, so rules and hooks see that tool. */
    find(name: string, input: unknown): { tool: Tool; input: unknown } | undefined {
      const wanted = onDemand && name === 'McpCall' ? parseInput(name, CallInput, input) : { name, input };
      const spec = all.find((candidate) => candidate.name === wanted.name);
      if (spec) return { tool: mcpTool(spec, servers), input: wanted.input ?? {} };
      if (!onDemand || !(name === 'McpCall' || name.startsWith('mcp__'))) return undefined;
      throw new Problem('no-tool', [`You have no tool named ${wanted.name}. Use McpSearch.`, ...faults].join('\n'));
    },
  };
}

function isLarge(specs: ToolSpec[]): boolean {
  let chars = 0;
  return specs.some(
    (spec) => spec.name.length > MAX_NAME_CHARS || (chars += JSON.stringify(spec).length) > MAX_INLINE_CHARS,
  );
}

function onDemandSpecs(all: ToolSpec[]): ToolSpec[] {
  const servers = [...new Set(all.map(({ name }) => name.split('__')[1]))].join(', ');
  return [
    specOf(
      'McpSearch',
      `Find mcp__ tools (${servers}) by words or name, with their inputs. "" lists all.`,
      SearchInput,
    ),
    specOf('McpCall', 'Call an mcp__ tool that McpSearch found.', CallInput),
  ];
}

function lookUp(all: ToolSpec[], faults: string[], query: string): string {
  const words = query
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const score = ({ name, description }: ToolSpec, word: string) => {
    if (name.toLowerCase() === word) return 100;
    return (name.toLowerCase().includes(word) ? 3 : 0) + (description.toLowerCase().includes(word) ? 1 : 0);
  };
  const found = all
    .map((spec) => ({ spec, points: words.reduce((sum, word) => sum + score(spec, word), 0) }))
    .filter(({ points }) => points > 0)
    .sort((a, b) => b.points - a.points)
    .slice(0, MAX_FOUND);
  const lines = found.length > 0 ? found.map(({ spec }) => JSON.stringify(spec)) : all.map(({ name }) => name);
  return capped([...faults, ...lines].join('\n'));
}

function mcpTool(spec: ToolSpec, servers: McpServers): Tool {
  return {
    spec,
    // A server's claim that a tool is read-only is not trusted.
    reads: false,
    prepare(raw, { signal, scope }) {
      const input = parseInput(spec.name, Arguments, unquoteInput(spec, raw));
      return {
        input,
        describe: async () => ({ kind: 'json', target: spec.name, text: JSON.stringify(input, null, 2) }),
        sandbox: async () => undefined,
        run: () =>
          servers.call(spec.name, input, signal).catch((error: unknown) => {
            if (isServerFault(error)) servers.tellOnce(scope, messageOf(error));
            throw error;
          }),
      };
    },
  };
}
