import { expect, test } from 'vitest';
import type { Message } from '../contract.ts';
import { opaqueFormat } from './blocks.ts';
import { RequestFeatures } from './features.ts';
import { encodeRequest } from './messages-bytes.ts';
import { messagesRequest } from './messages-request.ts';

test('on every turn the bytes are the JSON of the parameters, as cache marks move and the terms and the model change', () => {
  const messages: Message[] = [{ role: 'user', content: [{ type: 'text', text: 'Go "é" \ud83d' }] }];
  for (let turn = 0; turn < 16; turn++) {
    const model = { account: turn < 12 ? 'one' : 'two', id: 'claude-sonnet-5-6', contextTokens: 1e6, outside: false };
    const request = { model, effort: null, system: ['Be brief.'], tools: [], messages };
    const cacheTtl = turn === 9 ? ('1h' as const) : ('5m' as const);
    const limits = { outputTokens: turn === 6 ? 20 : 10, searches: 0 };
    const terms = { request, cacheTtl, limits, features: new RequestFeatures(new Set()) };
    expect(encodeRequest(terms).bytes.toString()).toBe(JSON.stringify(messagesRequest(terms)));
    const thinking = { type: 'opaque' as const, format: opaqueFormat(request), raw: { type: 'thinking' } };
    messages.push(
      { role: 'assistant', content: [thinking, { type: 'tool_use', id: `t${turn}`, name: 'Read', input: { turn } }] },
      {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: `t${turn}`, content: `line\n${turn}`.repeat(2500) }],
      },
    );
  }
});
