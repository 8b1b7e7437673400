import { z } from 'zod';
import { isTextList } from '../../../../shared/json.ts';
import type { SettingType } from './setting-types.ts';
import type { Settings } from './settings-shape.ts';

const Price = z.number().nonnegative();
const Prices = z.record(
  z.string(),
  z.object({ input: Price, output: Price, cacheRead: Price.optional(), cacheWrite: Price.optional() }),
);

const RATES = ['input', 'output', 'cacheRead', 'cacheWrite'] as const;
/** Holds the place of a cache read price that is left out before a cache write price. */
const SKIPPED = '-';

function entryOf(line: string): [string, unknown] {
  const [model = '', ...words] = line.trim().split(/\s+/);
  if (words.length > RATES.length) return [model, null];
  const rates = words.map((word, index) => [
    RATES[index],
    /^\$?\d*\.?\d+(e-\d+)?$/.test(word) ? Number(word.replace('$', '')) : NaN,
  ]);
  return [model, Object.fromEntries(rates.filter((_rate, index) => words[index] !== SKIPPED))];
}

/** A file holds an object by model id. The settings screen shows and takes one model a line. */
export const priceList: SettingType<Settings['prices']> = {
  kind: 'list',
  expected: 'an input and an output price for each model, in USD per million tokens',
  read: (value) =>
    Prices.safeParse(isTextList(value) ? Object.fromEntries(value.filter((line) => line.trim()).map(entryOf)) : value)
      .data,
};

export function priceLines(prices: Settings['prices']): string[] {
  return Object.entries(prices).map(([model, price]) => {
    const rates = RATES.map((rate) => price[rate] ?? SKIPPED);
    return [model, ...rates.slice(0, rates.findLastIndex((rate) => rate !== SKIPPED) + 1)].join(' ');
  });
}
