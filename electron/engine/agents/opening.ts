import type { Block } from '../models/contract.ts';
import type { Preamble } from '../store/transcripts-shape.ts';
import type { ToolSession } from '../tools/contract.ts';
import { answerSpec } from './answer.ts';
import type { AgentJob } from './contract.ts';
import { instructionsPart } from './prompts.ts';
import { textBlock } from './transcript.ts';
import { platformName } from '../system/platform/traits.ts';

export interface Surroundings {
  basePrompt: string;
  root: string;
  date: string;
  instructions: string;
}

/** Contains nothing of one agent's own, so that siblings share it byte for byte, and with it a cache entry. */
export function agentPreamble(job: AgentJob, session: ToolSession, surroundings: Surroundings): Preamble {
  const folder = job.session.isolation
    ? `You work in your own git worktree of ${surroundings.root}, named after your task. Use it for every project path.`
    : `Working folder: ${surroundings.root}`;
  return {
    system: [
      `${surroundings.basePrompt}\n\n${folder}\nPlatform: ${platformName()}. Today: ${surroundings.date}.`,
      ...(job.typePrompt?.trim() ? [job.typePrompt] : []),
      ...instructionsPart(surroundings.instructions),
      ...session.skillListing,
    ],
    tools: job.schema ? [...session.specs, answerSpec(job.schema)] : session.specs,
  };
}

/** The prompt, unchanged, cut after each prefix that its siblings share. */
export function promptBlocks(job: AgentJob, session: ToolSession): Block[] {
  const worktree = job.session.isolation ? [textBlock(`\n\nYour worktree: ${session.workspace}`)] : [];
  const prompt = job.prompt.trim() === '' ? '(The prompt is empty.)' : job.prompt.toWellFormed();
  const heads = job.prefixCuts.map((cut, index): Block => {
    return { type: 'text', text: prompt.slice(job.prefixCuts[index - 1] ?? 0, cut), shared: true };
  });
  const own = prompt.slice(job.prefixCuts.at(-1) ?? 0);
  return [...heads, ...(own ? [textBlock(own)] : []), ...worktree];
}
