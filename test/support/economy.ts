import type { Clock } from '../../electron/engine/system/clock.ts';

/** Real time, sped up, so that a test doesn't sit through the waits between a batch's steps. */
export function hastyClock(speed: number) {
  const start = Date.now();
  const now = () => Math.round(start + (Date.now() - start) * speed);
  let timerSpeed = speed;
  const after: Clock['after'] = (ms, then) => {
    const timer = setTimeout(then, ms / timerSpeed);
    return () => clearTimeout(timer);
  };
  /** Timers set during `work` take their real time, as a deadline for a real request must. */
  async function unhurried(work: () => Promise<unknown>): Promise<void> {
    timerSpeed = 1;
    await work();
    timerSpeed = speed;
  }
  return { now, steadyNow: now, after, unhurried };
}

export const fanOut = (agents: number, prompt = `'item ' + i`) => `
export const meta = { name: 'fan-out', description: 'One agent for each item' }
return pipeline(Array.from({ length: ${agents} }, (_, i) => i), (i) => agent(${prompt}))`;

export const answersTo = (agents: number) => Array.from({ length: agents }, (_, i) => `did item ${i}`);

/** The turns that reached the provider more than once. */
export function repeatsIn(requests: { prompt: string; turn: number }[]): string[] {
  const turns = Map.groupBy(requests, ({ prompt, turn }) => `${prompt}, turn ${turn}`);
  return [...turns].flatMap(([name, sent]) => (sent.length > 1 ? [name] : []));
}
