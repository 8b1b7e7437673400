import { expect, test } from 'vitest';
import { NO_USAGE } from '../../../../shared/usage.ts';
import { anthropicListPrice, usageOfAgent } from './prices.ts';

const haiku = anthropicListPrice('haiku');

test('a forecast prices an agent with a long prompt at the higher tier', () => {
  const counts = { ...NO_USAGE, cacheWriteTokens: 200_000, outputTokens: 1000 };
  expect(usageOfAgent(counts, haiku, 200_000).costUsd).toBeCloseTo(0.125 + 0.0025, 6);
});

test('many short turns stay at the lower tier, however much they add up to', () => {
  const counts = { ...NO_USAGE, cacheWriteTokens: 40_000, cacheReadTokens: 1_000_000 };
  expect(usageOfAgent(counts, haiku, 3).costUsd).toBeCloseTo(0.005 + 0.01, 6);
});
