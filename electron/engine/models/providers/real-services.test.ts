import { describe, expect, test, vi } from 'vitest';
import { billOf } from '../../../../test/support/fake-model/prices.ts';
import { said, testModels } from '../../../../test/support/layers/models.ts';
import { createWorld } from '../../../../test/support/world.ts';
import { classify } from '../faults.ts';

const tool = (inputSchema = {}) => ({ name: 'Find', description: 'Finds.', inputSchema });
const CALL = { tools: [{ name: 'Find', input: {} }] };
const LONG = [said('word '.repeat(20_000))];
const oneAgent = "export const meta = { name: 'one', description: 'One agent' }\nreturn agent('Go')";

/** Takes a turn with a tool call, and sends its result. */
async function twoTurns({ send, fake }, first, context?) {
  fake.reply = ({ turn }) => (turn === 0 ? first : { text: 'ok' });
  const { content } = await send({ tools: [tool()] }, context);
  const result = { type: 'tool_result', tool_use_id: content.at(-1).id, content: 'found' };
  const messages = [said('hello'), { role: 'assistant', content }, { role: 'user', content: [result] }];
  await send({ tools: [tool()], messages }, context);
  return fake.requests.at(-1).body;
}

describe('Claude', () => {
  test('is sent tuples and odd property names in a form that it takes', async () => {
    const { send, fake } = await testModels();
    const pair = { type: 'array', items: [{ type: 'string' }, { type: 'number' }], additionalItems: false };
    const properties = { pair, $filter: { type: 'string' } };
    await send({ tools: [tool({ properties, required: ['pair', '$filter'], additionalProperties: false })] });
    expect(fake.requests[0].body.tools[0]).toMatchObject({ eager_input_streaming: true });
    expect(fake.requests[0].body.tools[0].input_schema).toEqual({
      type: 'object',
      properties: { pair: { type: 'array', prefixItems: pair.items, items: {}, maxItems: 2 } },
      required: ['pair'],
      description: expect.stringContaining('{"properties":{"$filter":{"type":"string"}},"required":["$filter"]}'),
    });
  });

  test('goes on with thinking that was signed before tool input was streamed', async () => {
    const fixture = await testModels();
    fixture.fake.refuse = (body) =>
      body.tools[0].eager_input_streaming ? 'eager_input_streaming: unknown' : undefined;
    const { messages } = await twoTurns(fixture, { thinking: 'hm', ...CALL });
    fixture.fake.refuse = undefined;
    const thinking = { type: 'opaque', format: 'anthropic/claude-sonnet-5-6', raw: messages[1].content[0] };
    const history = [said('hello'), { role: 'assistant', content: [thinking] }, said('go on')];
    const request = { ...fixture.resolve(), system: ['Be brief.'], tools: [tool()], messages: history };
    const later = fixture.reopen();
    expect((await later.send(request, fixture.context())).stop).toBe('end');
    expect(fixture.fake.refusals.at(-1).message).toContain('signature');
    later.close();
  });

  test("on Bedrock, has an older model's id and API version, and a modest limit that grows when a reply needs it", async () => {
    const { send, fake, resolve } = await testModels({ provider: 'bedrock' });
    fake.reply = () => ({ text: 'long', usage: { output_tokens: 20_000 } });
    expect((await send(resolve('claude-haiku-4-5'))).stop).toBe('end');
    expect(decodeURIComponent(fake.requests[0].path)).toContain('global.anthropic.claude-haiku-4-5-20251001-v1:0');
    expect(fake.requests.map(({ body }) => body.max_tokens)).toEqual([16_384, 64_000]);
  });

  test('on Google Cloud, has the dated id of an older model', async () => {
    const { resolve } = await testModels({ provider: 'vertex' });
    const ids = ['claude-haiku-4-5', 'claude-sonnet-4-5-20250929', 'claude-opus-4-6'].map((id) => resolve(id).model.id);
    expect(ids).toEqual(['claude-haiku-4-5@20251001', 'claude-sonnet-4-5@20250929', 'claude-opus-4-6']);
  });

  test('on Bedrock, is waited for when a stream is throttled, though the words are of too many tokens', () => {
    expect(classify(new Error('Too many tokens, please wait before trying again.'), true, 0).kind).toBe('limited');
  });

  test('on Bedrock, goes on without breakpoints when they get a 403', async () => {
    const { send, fake } = await testModels({ provider: 'bedrock' });
    const message = 'You invoked an unsupported model or your request did not allow prompt caching.';
    fake.reply = ({ body }) => (JSON.stringify(body).includes('cache_control') ? { status: 403, message } : {});
    expect((await send()).stop).toBe('end');
  });

  test('behind an ARN, is priced as the model that answers', async () => {
    const { send, fake, resolve, models } = await testModels({ provider: 'bedrock' });
    const arn = resolve('arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/abc');
    fake.reply = () => ({ text: 'ok', model: 'claude-opus-5-6', usage: { input_tokens: 1000, output_tokens: 100 } });
    expect((await send(arn)).usage).toMatchObject({ costUsd: 0.006, unpricedTokens: 0 });
    expect(models.outlookOf(arn.model, '').contextTokens).toBe(1_000_000);
  });

  test("gives a refusal's category", async () => {
    const world = await createWorld();
    world.model.reply = () => ({ stop: 'refusal', refusalCategory: 'cyber' });
    expect(JSON.stringify(await world.run(oneAgent))).toContain("The provider's reason: cyber");
  });
});

describe('OpenAI', () => {
  test('reads a shared head from the cache, and the ledger agrees with the bill across a price tier', async () => {
    const { send, fake, models } = await testModels({ provider: 'openai' });
    const head = { type: 'text', text: 'brief '.repeat(1400), shared: true };
    const sibling = (text) => send({ messages: [{ role: 'user', content: [head, { type: 'text', text }] }] });
    expect((await sibling('a')).usage.cacheWriteTokens).toBeGreaterThan(2000);
    expect((await sibling('b')).usage.cacheReadTokens).toBeGreaterThan(2000);
    await sibling('long'.repeat(280_000));
    expect(models.ledger.ofRun('run').costUsd).toBeCloseTo(billOf(fake), 9);
  });

  test('is sent no breakpoint for a model before GPT-5.6', async () => {
    const { send, fake, resolve } = await testModels({ provider: 'openai' });
    await send(resolve('gpt-5.5'));
    expect([fake.refusals, fake.requests[0].body.instructions]).toEqual([[], 'Be brief.']);
  });

  test("gets a message's phase back", async () => {
    const { input } = await twoTurns(await testModels({ provider: 'openai' }), { text: 'Looking.', ...CALL });
    expect(input).toContainEqual({ type: 'message', role: 'assistant', content: 'Looking.', phase: 'commentary' });
  });

  test.each(['bio_policy', 'misalignment_policy_violation', 'data_residency_mismatch', 'invalid_image'])(
    'is not asked again after %s',
    async (code) => {
      const { send, fake } = await testModels({ provider: 'openai' });
      fake.reply = () => ({ failsMidway: code });
      await expect(send()).rejects.toMatchObject({ fault: { kind: 'rejected' } });
      expect(fake.requests).toHaveLength(1);
    },
  );
});

describe('a compatible server', () => {
  test('gets back whatever it added to a reply, joined from its pieces', async () => {
    const deltas = ['Let me ', 'look.'].map((text) => ({
      channel: 'a',
      scratchpad: text,
      details: [{ type: 'text', index: 0, text }],
      content: [{ type: 'thinking', thinking: text }],
    }));
    const call = { extra_content: { signature: 'sealed' } };
    const fixture = await testModels({ provider: 'openai-compatible' });
    const { messages } = await twoTurns(fixture, { ...CALL, extras: { deltas, call } });
    expect(messages[2]).toMatchObject({
      channel: 'a',
      scratchpad: 'Let me look.',
      details: [{ type: 'text', index: 0, text: 'Let me look.' }],
      content: [{ type: 'thinking', thinking: 'Let me look.' }],
      tool_calls: [call],
    });
  });

  test('that refuses its own field as input goes on without it', async () => {
    const fixture = await testModels({ provider: 'openai-compatible' });
    fixture.fake.refuse = ({ messages }) =>
      messages[2]?.reasoning_content ? "property 'reasoning_content' is unsupported" : undefined;
    expect((await twoTurns(fixture, { thinking: 'hm', ...CALL })).messages).toHaveLength(4);
  });

  test.each([
    ['the model is loaded with context length of only 8192 tokens', 'contextFull'],
    ['The input token count (9000) exceeds the maximum number of tokens allowed (8192)', 'contextFull'],
    ["This model's maximum prompt length is 8192 but the request contains 9000 tokens", 'contextFull'],
    ['Your request exceeded model token limit: 8192', 'contextFull'],
    ['the request exceeds the available context size', 'contextFull'],
    ['Please reduce the length of the messages or completion', 'contextFull'],
    ['Input is too long for requested model', 'contextFull'],
    ['prompt token count of 9000 exceeds the limit of 8192', 'contextFull'],
    ['Input tokens exceed the configured limit of 8192 tokens', 'contextFull'],
    ['context deadline exceeded', 'rejected'],
    ['tools.0.name is too long', 'rejected'],
  ])('that says "%s" is understood', (message, kind) => {
    expect(classify(Object.assign(new Error(message), { status: 400 }), false, 0).kind).toBe(kind);
  });
});

test.each([
  ['anthropic', { id: 'claude-sonnet-5-6', max_input_tokens: 32_768, max_tokens: 4096 }],
  ['openai-compatible', { id: 'some-model', context_length: 32_768, top_provider: { max_completion_tokens: 4096 } }],
] as const)("on %s, a model's limits come from the list once a prompt is long", async (provider, listed) => {
  const { send, fake, models, resolve } = await testModels({ provider });
  fake.models.push(listed);
  await send({ messages: LONG });
  await vi.waitFor(() => expect(models.outlookOf(resolve().model, '').contextTokens).toBe(32_768), 20_000);
  await send();
  expect(fake.requests[1].body.max_tokens).toBe(4096);
});

test.each([
  ['anthropic', 'eager_input_streaming'],
  ['anthropic', 'cache_control'],
  ['anthropic', 'output_config'],
  ['openai', 'prompt_cache_breakpoint'],
  ['openai-compatible', 'stream_options'],
] as const)('on %s, a refusal of %s is said once, and the work goes on', async (provider, field) => {
  const { send, fake, payer, models, account } = await testModels({ provider });
  fake.refuse = (body) =>
    JSON.stringify(body).includes(field) ? `${field}: Extra inputs are not permitted` : undefined;
  const onNotice = vi.fn();
  const ask = () => send({ tools: [tool()], effort: 'low' }, { payer: { ...payer(), onNotice } });
  await Promise.all([ask(), ask()]);
  const refused = fake.refusals.length;
  await ask();
  expect([fake.requests.length, fake.refusals.length]).toEqual([3, refused]);
  expect(onNotice.mock.calls).toEqual([[expect.stringContaining('goes on without')]]);
  expect(await models.accounts.test({ account })).toMatchObject({ ok: true });
});

test('a refusal that only mentions a feature switches nothing off', async () => {
  const { send, fake } = await testModels();
  fake.reply = ({ prompt }) => (prompt === 'bad' ? { status: 400, message: 'cache_control is odd here' } : {});
  await expect(send({ messages: [said('bad')] })).rejects.toMatchObject({ fault: { kind: 'rejected' } });
  await send();
  expect(JSON.stringify(fake.requests.at(-1).body)).toContain('cache_control');
});

test('a model is told of broken arguments, and quoted numbers are taken', async () => {
  const world = await createWorld({ files: { 'a.txt': 'ash\nbirch\ncedar\n' } });
  const inputs = ['{"file_path": "a.txt",}', { file_path: 'a.txt', offset: '2', limit: '1' }];
  world.model.reply = ({ turn }) => (turn < 2 ? { tools: [{ name: 'Read', input: inputs[turn] }] } : { text: 'ok' });
  await world.run(oneAgent);
  expect(world.model.requests[1].latest).toContain('not a valid JSON object');
  expect(world.model.requests[2].latest.match(/ash|birch|cedar/g)).toEqual(['birch']);
});
