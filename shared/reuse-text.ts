import { countOf, formatCount, formatUsd } from './format.ts';
import type { ReuseOffer } from './protocol/reuse.ts';
import type { RelaunchPreview, RunReport } from './protocol/run.ts';
import { previewText } from './run-text.ts';

type OutOfDate = Pick<RelaunchPreview, 'outOfDate' | 'stepsOutOfDate'>;

export function outOfDateText({ outOfDate: count = 0, stepsOutOfDate: steps = 0 }: OutOfDate): string {
  const kinds = [count > steps && countOf(count - steps, 'reused result'), steps > 0 && countOf(steps, 'step')];
  const [is, it] = count === 1 ? ['is', 'it depends'] : ['are', 'they depend'];
  return `${kinds.filter(Boolean).join(' and ')} ${is} out of date: what ${it} on has changed since.`;
}

/** What reuse saved a run, and what it left out of date. */
export function reuseLines({ agents, reuse }: Pick<RunReport, 'agents' | 'reuse'>): string[] {
  if (!reuse) return [];
  return [
    ...(reuse.savedUsd > 0 ? [`Reusing ${countOf(agents.reused, 'result')} saved ${formatUsd(reuse.savedUsd)}.`] : []),
    ...(reuse.outOfDate > 0 ? [`${outOfDateText(reuse)} A new run would see today’s files.`] : []),
  ];
}

/** Such as "397 reused, 3 run again, saving $4.10". */
export function offerText(offer: ReuseOffer): string {
  return previewText(offer) + (offer.savedUsd > 0 ? `, saving ${formatUsd(offer.savedUsd)}` : '');
}

/** Why agents would run again. Those with one reason share a line. */
export function changeLines({ reasons = [], ...kept }: Pick<RelaunchPreview, 'reasons'> & OutOfDate): string[] {
  const lines = [...Map.groupBy(reasons, ({ why }) => why)].map(([why, [first, ...others]]) => {
    const who =
      others.length > 0 ? `${first?.label} and ${formatCount(others.length)} more run` : `${first?.label} runs`;
    return `${who} again: ${why}`;
  });
  return kept.outOfDate ? [...lines, outOfDateText(kept)] : lines;
}
