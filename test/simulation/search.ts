// npm run simulate -- COUNT [FIRST_SEED]
import { playSeed } from './history.ts';
import { ACTIONS } from './actions/all.ts';
import { closeServers } from './servers.ts';
import { describeFailure, shrink } from './shrink.ts';

const TALLY_EVERY = 500;
const SEEDS_SHOWN = 5;

const [count = NaN, firstSeed = 1] = process.argv.slice(2).map(Number);
if (!Number.isSafeInteger(count) || count < 1 || !Number.isSafeInteger(firstSeed)) {
  console.error('Usage: npm run simulate -- COUNT [FIRST_SEED]');
  process.exit(2);
}

const seedsByKind = new Map<string, number[]>();
/** In how many histories each action, crash point and rarer outcome occurred. */
const occurrences = new Map(Object.keys(ACTIONS).map((name) => [name, 0]));
let steps = 0;

function printTally(played: number): void {
  const { user, system } = process.cpuUsage();
  const cpuMs = Math.round((user + system) / 1000 / played);
  const failed = [...seedsByKind.values()].flat().length;
  console.log(
    `${played} histories, ${steps} steps, ${failed} failed, ${cpuMs} ms of this process's CPU each, ${Math.round(process.memoryUsage.rss() / 2 ** 20)} MiB`,
  );
  for (const [kind, seeds] of seedsByKind)
    console.log(`  ${seeds.length} × ${kind} (seeds ${seeds.slice(0, SEEDS_SHOWN).join(', ')})`);
}

for (let played = 1; played <= count; played++) {
  const history = await playSeed(firstSeed + played - 1);
  steps += history.trace.length;
  for (const name of history.seen) occurrences.set(name, (occurrences.get(name) ?? 0) + 1);
  if (history.failure) {
    const seeds = seedsByKind.get(history.failure.kind) ?? [];
    seedsByKind.set(history.failure.kind, [...seeds, history.seed]);
    if (seeds.length === 0) console.log(`${describeFailure(await shrink(history))}\n`);
  }
  if (played % TALLY_EVERY === 0 || played === count) printTally(played);
}
const rarestFirst = [...occurrences].sort(([, a], [, b]) => a - b);
if (count > 1) console.log(`Histories with each: ${rarestFirst.map(([name, times]) => `${name} ${times}`).join('; ')}`);
closeServers();
process.exitCode = seedsByKind.size > 0 ? 1 : 0;
