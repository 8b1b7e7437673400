import type { RelaunchPreview } from '../../../shared/protocol/run.ts';
import { formatCount } from '../../../shared/run-text.ts';

/** Such as "59 reused, 1 runs again". */
export function previewText({ reused, again, atLeast }: RelaunchPreview): string {
  return `${formatCount(reused)} reused, ${atLeast ? 'at least ' : ''}${formatCount(again)} ${again === 1 ? 'runs' : 'run'} again`;
}
