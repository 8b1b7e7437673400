import { expect, test } from 'vitest';
import { z } from 'zod';
import { checked } from './checked.ts';

const Options = z
  .strictObject({
    maxCost: z.number().positive(),
    agents: z.int().min(1).max(10_000),
    mode: z.enum(['plan', 'auto']),
    allow: z.array(z.string().min(1)),
    note: z.string().max(3, 'A note is too long.'),
    account: z.object({ name: z.string() }),
    action: z.discriminatedUnion('kind', [z.object({ kind: z.literal('a') }), z.object({ kind: z.literal('b') })]),
  })
  .partial();

test.each([
  [null, 'It must be an object.'],
  [{ maxCost: 'sk-secret' }, 'maxCost must be a number.'],
  [{ maxCost: NaN }, 'maxCost must be a number.'],
  [{ maxCost: 0, agents: 1.5 }, 'maxCost must be more than 0. agents must be a whole number.'],
  [{ agents: 10_001 }, 'agents must be at most 10,000.'],
  [{ mode: 'Plan' }, 'mode must be one of plan, auto.'],
  [{ allow: 'Edit' }, 'allow must be a list.'],
  [{ allow: ['Edit', ''] }, 'allow[1] must not be empty.'],
  [{ note: 'long' }, 'A note is too long.'],
  [{ account: {} }, 'account.name is missing.'],
  [{ action: { kind: 'c' } }, 'action.kind must be one of a, b.'],
  [{ maxcost: 5, colour: 1 }, 'There is no "maxcost": write maxCost. There is no "colour".'],
])('%j is refused in plain words', (value, words) => {
  const refusal = { code: 'bad-input', message: `Check the options. ${words}` };
  expect(() => checked(Options, value, 'the options')).toThrow(expect.objectContaining(refusal));
});

test('a list with many faults gives a short message', () => {
  expect(() => checked(Options, { allow: Array(2000).fill(1) }, 'it')).toThrow(/^.{0,400} 1,990 more faults\.$/);
});
