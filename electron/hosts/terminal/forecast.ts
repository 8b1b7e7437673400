import { costText, eachText, economyText, tokensText } from '../../../shared/forecast-text.ts';
import { formatUsd } from '../../../shared/format.ts';
import type { CommandOutput } from '../../../shared/protocol/commands.ts';
import { quoteIfNeeded } from '../../engine/app/door.ts';
import { table } from './table.ts';
import { changeLines, offerText } from '../../../shared/reuse-text.ts';

/** What the launch card shows in the app. */
export function forecastText(
  { forecast, capUsd, args, reuse }: CommandOutput<'run.forecast'>,
  economy = false,
): string {
  const { phases, permissions, commands, basis, accounts, large, warnings } = forecast;
  const rows = phases.map((phase) => [
    phase.title,
    [phase.count, eachText(phase)].filter(Boolean).join(', '),
    phase.models.join(', '),
  ]);
  return [
    table(['Phase', 'Agents', 'Model'], rows),
    ...(args === null ? [] : [`Arguments: ${args}`]),
    ...commands.map((command) => `Command: ${command}`),
    ...(permissions.length > 0
      ? [`Needs: ${permissions.map((rule) => `--allow ${quoteIfNeeded(rule)}`).join(' ')}`]
      : []),
    `Account: ${accounts.join(', ') || 'none yet'}`,
    `Estimate: ${tokensText(forecast)}, ${costText(forecast) ?? 'price unknown'}. ${basis}`,
    ...(economy ? [`Economy: at best ${economyText(forecast)}. Each turn can take up to 24 hours.`] : []),
    ...(reuse ? [`Reuse: ${offerText(reuse)}`, ...changeLines(reuse)] : []),
    `Cap: ${formatUsd(capUsd)}${large ? '. Large workflow' : ''}`,
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}
