import { formatTokens, formatUsd } from './format.ts';
import type { Forecast, PhaseForecast } from './protocol/launch.ts';
import { BATCH_PRICE_FACTOR } from './providers.ts';

type Range = Forecast['tokens'];

export const ONLY_HERE = 'This script uses fanout steps, so it runs only in Fanout, and not in Claude Code.';

function rangeText({ low, high }: Range, format: (value: number) => string, isOpenEnded = false): string {
  if (isOpenEnded) return `${format(low)} or more`;
  return format(low) === format(high) ? format(low) : `${format(low)} to ${format(high)}`;
}

export const costText = ({ usd, isOpenEnded }: Forecast) => usd && rangeText(usd, formatUsd, isOpenEnded);

export function inBatches({ usd, ...forecast }: Forecast): Forecast {
  return { ...forecast, usd: usd && { low: usd.low * BATCH_PRICE_FACTOR, high: usd.high * BATCH_PRICE_FACTOR } };
}

/** Both prices, for a choice between economy and live requests. */
export function economyText(forecast: Forecast): string {
  return forecast.usd ? `${costText(inBatches(forecast))} instead of ${costText(forecast)}` : 'half the price';
}

export const tokensText = ({ tokens, isOpenEnded }: Forecast) =>
  `${rangeText(tokens, formatTokens, isOpenEnded)} tokens`;

/** Such as "$0.02 to $0.07 each", for a phase whose count is not known. */
export const eachText = ({ usdEach }: PhaseForecast) => usdEach && `${rangeText(usdEach, formatUsd)} each`;
