import path from 'node:path';
import { countOf } from '../../../../shared/format.ts';
import { addUsage, type TokenCounts, totalTokens } from '../../../../shared/usage.ts';
import { CHARACTERS_PER_TOKEN } from '../../models/cache/request-shape.ts';
import type { PastAgent } from '../../store/calls.ts';
import { isInside, statOf } from '../../system/paths.ts';
import { ASSUMED_USE, scaled } from './estimate.ts';

/** The range is the expected use divided and multiplied by this, and so spans less than a factor of four. */
const MARGIN = 1.9;
/** Read gives no more of a file than this in one call. */
const MAX_FILE_CHARS = 100_000;
/** File names are looked for in this much of each end of a prompt. */
export const PROMPT_END_CHARS = 2000;
const ASSUMED =
  'Assumed, as this project has no past agents: besides its prompt and files, each uses from 5k tokens to 129k (eight turns).';

/** `times` is applied after pricing, so that a margin can't move an agent into another price tier. */
export type ExpectedUse = Record<'low' | 'high', { tokens: TokenCounts; times: number }>;

/** Gives what an agent is expected to use: what like agents used before, corrected for the size of what it is given. */
export function expectedUse(root: string, workflow: string, history: PastAgent[]) {
  const past = history.filter(({ usage }) => totalTokens(usage) > 0);
  const givenChars = createSizer(root);
  const likeAgents = (phase: string) => {
    const same = past.filter((agent) => agent.workflow === workflow && agent.phase === phase);
    const agents = same.length > 0 ? same : past;
    const given = agents.reduce((sum, agent) => sum + givenChars(agent.promptEnds, agent.promptChars), 0);
    const usage = scaled(agents.map((agent) => agent.usage).reduce(addUsage), 1 / agents.length);
    return { usage, given: given / agents.length };
  };
  const byPhase = new Map<string, ReturnType<typeof likeAgents>>();

  function of(phase: string, prompt: string, charactersPerToken: number): ExpectedUse {
    const given = givenChars(`${prompt.slice(0, PROMPT_END_CHARS)} ${prompt.slice(-PROMPT_END_CHARS)}`, prompt.length);
    if (past.length === 0) {
      // Plain prose can pack tighter than a model's usual rate.
      const low = resized(ASSUMED_USE.low, given / CHARACTERS_PER_TOKEN);
      const high = resized(ASSUMED_USE.high, given / charactersPerToken);
      return { low: { tokens: low, times: 1 }, high: { tokens: high, times: 1 } };
    }
    const like = byPhase.get(phase) ?? likeAgents(phase);
    byPhase.set(phase, like);
    // Past agents may have had another model, so text that only they were given is taken off at the fewest tokens.
    const change = given - like.given;
    const tokens = resized(like.usage, change / (change > 0 ? charactersPerToken : CHARACTERS_PER_TOKEN));
    return { low: { tokens, times: 1 / MARGIN }, high: { tokens, times: MARGIN } };
  }

  return { of, basis: past.length === 0 ? ASSUMED : `From ${countOf(past.length, 'past agent')} in this project.` };
}

/** Adds to, or takes from, what is sent afresh. An account that has never written to a cache goes on not doing so. */
function resized(tokens: TokenCounts, change: number): TokenCounts {
  const fresh = tokens.inputTokens + tokens.cacheWriteTokens;
  if (fresh === 0) return { ...tokens, inputTokens: Math.max(0, change) };
  const ratio = Math.max(0, fresh + change) / fresh;
  return { ...tokens, inputTokens: tokens.inputTokens * ratio, cacheWriteTokens: tokens.cacheWriteTokens * ratio };
}

/** Gives the characters of a prompt, with those of the project's files that it names and is too short to hold. */
function createSizer(root: string) {
  const sizes = new Map<string, number>();
  function sizeOf(name: string): number {
    const file = path.resolve(root, name);
    const stat = isInside(root, file) ? statOf(file) : undefined;
    return stat?.isFile() ? stat.size : 0;
  }
  return (text: string, promptChars: number): number => {
    let chars = promptChars;
    for (const name of new Set(text.split(/[\s"'`,;:<>]+/).map((word) => word.replace(/^\(|[.)?!]{1,3}$/g, '')))) {
      if (!/[./]/.test(name)) continue;
      const size = sizes.get(name) ?? sizeOf(name);
      sizes.set(name, size);
      if (size > promptChars) chars += Math.min(size, MAX_FILE_CHARS);
    }
    return chars;
  };
}
