import { countOf, roughlyUsd } from './format.ts';
import type { NotePreview } from './protocol/note.ts';

/** Whom a note reaches and what it costs, in a few sentences. */
export function notePreviewText(preview: NotePreview): string {
  const { unfinished, goingOn, startingOver, leftOut, failed, usd, dependents } = preview;
  const reached = [
    unfinished > 0 && countOf(unfinished, 'unfinished agent'),
    goingOn > 0 && countOf(goingOn, 'finished agent'),
  ].filter(Boolean);
  const price = usd === null ? 'at an unknown price' : `for ${roughlyUsd(usd)} plus any work that it asks for`;
  return [
    reached.length > 0 ? `Reaches ${reached.join(' and ')}, ${price}.` : 'Reaches only agents that start later.',
    startingOver &&
      `Your coding agent can't load a session, so the work of ${countOf(startingOver, 'agent')} is done again.`,
    dependents.agents > 0 &&
      `${countOf(dependents.agents, 'later agent')} may run again, for ${roughlyUsd(dependents.usd)}.`,
    failed && `${countOf(failed, 'failed or stopped agent')} would get it only on a retry.`,
    leftOut > 0 && `Leaves out ${countOf(leftOut, 'finished agent')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
