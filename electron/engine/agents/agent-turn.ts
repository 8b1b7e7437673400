import type { AgentTurn } from '../models/contract.ts';
import { ANSWER_TOOL } from './answer.ts';
import type { Agent } from './driver.ts';
import type { Transcript } from './transcript.ts';

/** Where an agent's next request stands in its work, which decides whether it goes in a batch. */
export function nextTurnOf({ job, hooks, transcript }: Agent & { transcript: Transcript }): AgentTurn {
  return {
    transcriptId: transcript.id,
    turn: transcript.turns,
    economy: job.economy ?? false,
    isNew: job.isNew,
    isAnswer: ({ stop, content }) =>
      stop === 'end' || content.some((block) => block.type === 'tool_use' && block.name === ANSWER_TOOL),
    withoutSlot: hooks.withoutSlot ?? ((wait) => wait()),
    onLive: (why) => transcript.note(`Its requests go live from here, at the full price, ${why}.`),
  };
}
