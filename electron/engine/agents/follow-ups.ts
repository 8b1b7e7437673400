import type { Note } from './contract.ts';

// What an agent is told after its prompt. Either kind sets aside any answer that it has given.

const NOTE_INTRO = 'The user, who started this work, adds the following. Where it differs from your task, it wins.';
const ANSWER_AGAIN = 'Then give your whole answer, in the form that the task asks for. It replaces any earlier one.';

export function noteText(notes: Note[], hasBegun: boolean): string {
  const texts = [...new Set(notes.map(({ text }) => text))].join('\n\n');
  const next = hasBegun ? `\nAct on it, mending what you have done if need be. ${ANSWER_AGAIN}` : '';
  return `\n\n<user-note>\n${NOTE_INTRO}\n\n${texts}\n</user-note>${next}`;
}

/** A follow-up as the pane shows it, which for a note is only the user's own words. */
export function shownFollowUp(text: string): string {
  const [, own] = /<user-note>\n.*?\n\n(.*)\n<\/user-note>/s.exec(text) ?? [];
  return own === undefined ? text : `Your note: ${own}`;
}

export function retryText(deniedCalls: string[]): string {
  const list = deniedCalls.map((call) => `- ${call}`).join('\n');
  return `These calls of yours were denied. The user has asked for another try, so they may be allowed now:\n${list}\nMake again each one that the work still needs. ${ANSWER_AGAIN}`;
}
