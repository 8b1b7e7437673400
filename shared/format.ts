import type { Usage } from './usage.ts';

/** A count with its thousands separated, the same in every locale. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function formatTokens(count: number): string {
  if (count < 1000) return String(Math.round(count));
  const [value, unit] = count < 999_500 ? [count / 1000, 'k'] : [count / 1e6, 'M'];
  return `${Number(value.toFixed(value < 10 ? 1 : 0))}${unit}`;
}

export function formatUsd(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

export const roughlyUsd = (usd: number) => `about ${formatUsd(usd)}`.replace('about <', 'under ');

/** An unknown price never reads as $0. */
export function formatCost({ costUsd, unpricedTokens }: Pick<Usage, 'costUsd' | 'unpricedTokens'>): string {
  if (unpricedTokens === 0) return formatUsd(costUsd);
  return costUsd > 0 ? `${formatUsd(costUsd)} + price unknown` : 'price unknown';
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const two = (value: number) => String(value).padStart(2, '0');
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** The first line that holds text, cut to `maxLength` characters. */
export function firstLine(text: string, maxLength = 120): string {
  const start = Math.max(0, text.search(/\S/));
  const [line = ''] = text.slice(start, start + maxLength + 1).split(/\r?\n/, 1);
  return line.length > maxLength ? `${line.slice(0, maxLength - 1).toWellFormed()}…` : line;
}
