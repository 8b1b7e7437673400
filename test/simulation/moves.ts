import { hash } from 'node:crypto';
import type { HeldRequest } from '../support/fake-model/in-process.ts';
import { asBlocks, textOf } from '../support/fake-model/messages-body.ts';
import type { FakeAnswer } from '../support/fake-model/server.ts';

/** The file that the user and the agents both edit. */
export const NOTES = 'notes.txt';
export const PICTURE = 'picture.png';
export const FIRST_NOTES = 'top\n1\n2\n3\n4\nbottom\n';

/** A request that has reached the model, live or in a batch. */
export type SentRequest = Omit<HeldRequest, 'key' | 'answer' | 'disconnect'>;

/** A change that the model has asked for. It has happened once `file` holds `mark`, which no other change writes. */
export interface Effect {
  file: string;
  mark: string;
}

interface Turn {
  reply: FakeAnswer;
  effect?: Effect;
  callsMcp?: boolean;
}

const callOf = (name: string, input: object): FakeAnswer => ({ tools: [{ name, input }] });
const write = (file: string, mark: string, content = mark): Turn => ({
  reply: callOf('Write', { file_path: file, content }),
  effect: { file, mark },
});

/** The notes as the agent last read them, without Read's line numbers. */
export function notesAsRead({ body }: SentRequest): string {
  const results = body.messages.flatMap(({ content }) => asBlocks(content)).map(({ content }) => textOf(content));
  const page = results.findLast((text) => /^\s*1\W+top/.test(text)) ?? '';
  return Array.from(page.matchAll(/^ *\d+\W(.*)/gm), ([, line]) => line).join('\n');
}

/** How many of the user's edits a text of the notes holds, and its hash. An agent's answer gives that of what it read. */
export const versionOf = (notes: string) =>
  `${notes.split('mine-').length - 1}:${hash('sha1', notes.trim()).slice(0, 6)}`;
export const versionIn = (answer: string) => /saw (\S+)/.exec(answer)?.[1];

/** What an agent can do with a turn. Its prompt lists the moves that it makes. */
export const MOVES = {
  read: () => ({ reply: callOf('Read', { file_path: NOTES }) }),
  write: (mark) => write(`out/${mark}.txt`, mark),
  writeTrusted: (mark) => write(`trusted/${mark}.txt`, mark),
  writeDenied: (mark) => write(`denied/${mark}.txt`, mark),
  writeHooked: (mark) => write(`hooked/${mark}.txt`, mark),
  writeSkilled: (mark) => write(`skilled/${mark}.txt`, mark),
  skill: () => ({ reply: callOf('Skill', { skill: 'writer' }) }),
  mcp: (mark) => ({ reply: callOf('mcp__web__look', { mark }), callsMcp: true }),
  edit: (mark) => ({
    reply: callOf('Edit', { file_path: NOTES, old_string: 'top\n', new_string: `top\n${mark}\n` }),
    effect: { file: NOTES, mark },
  }),
  replace: (mark, request) => write(NOTES, mark, `${notesAsRead(request).replace('top\n', `top\n${mark}\n`)}\n`),
  // A 400 in answer to the next request then counts as a refusal of the picture.
  ponder: () => ({
    reply: {
      tools: [NOTES, PICTURE].map((file_path) => ({ name: 'Read', input: { file_path } })),
      thinking: 'Hm.',
      usage: { output_tokens: 12_000 },
    },
  }),
  command: (mark) => ({
    reply: callOf('Bash', { command: `echo ${mark} > ${mark}.txt` }),
    effect: { file: `${mark}.txt`, mark },
  }),
} satisfies Record<string, (mark: string, request: SentRequest) => Turn>;
export type Move = keyof typeof MOVES;

/** `undefined` for a request that is not an agent's. */
export function agentOf({ prompt, toolNames }: SentRequest): { name: string; moves: Move[] } | undefined {
  const [, name, moves = ''] = /<(a\d+)> ?(.*)/.exec(prompt) ?? [];
  if (name === undefined || toolNames.includes('Workflow')) return undefined;
  return { name, moves: moves.split(' ').filter(Boolean) as Move[] };
}

export const notesIn = ({ body }: SentRequest): string[] =>
  JSON.stringify(body.messages.filter(({ role }) => role === 'user')).match(/note-\d+z/g) ?? [];

/** `serial` differs for every reply of a history. */
export function turnFor(request: SentRequest, serial: number): Turn {
  const agent = agentOf(request);
  if (!agent) return { reply: { text: 'Noted.' } };
  const move = agent.moves[request.turn];
  if (move) return MOVES[move](`${agent.name}-${serial}x`, request);
  const read = notesAsRead(request);
  const saw = read === '' ? [] : [`saw ${versionOf(read)}`];
  return { reply: { text: [`${agent.name} is done`, ...saw, ...notesIn(request)].join(' ') } };
}

/** The same for two requests only if they ask for the same turn of the same transcript. */
export function turnKey(request: SentRequest): string {
  const blocks = request.body.messages.flatMap(({ content }) => asBlocks(content));
  return `${agentOf(request)?.name} ${request.turn} ${blocks.findLast(({ id }) => id)?.id ?? ''}`;
}
