import type { Browser, Page } from '@playwright/test';

interface TraceEvent {
  pid: number;
  tid: number;
  dur?: number;
  tdur?: number;
  args?: { name?: string };
}

/** Prints the page's longest task during `work`. A trace gives its CPU time too, which other programs don't lengthen. */
export async function printLongestTask(browser: Browser, page: Page, what: string, work: () => Promise<unknown>) {
  await browser.startTracing(page, { categories: ['toplevel'] });
  await work();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  const events: TraceEvent[] = JSON.parse((await browser.stopTracing()).toString()).traceEvents;
  const threads = events.filter(({ args }) => args?.name === 'CrRendererMain');
  const tasks = events.filter(({ pid, tid }) => threads.some((thread) => thread.pid === pid && thread.tid === tid));
  const longest = (key: 'dur' | 'tdur') => tasks.reduce((most, task) => Math.max(most, task[key] ?? 0), 0) / 1000;
  const figures = `${longest('dur').toFixed(0)} ms, ${longest('tdur').toFixed(0)} ms of CPU`;
  console.log(`${what}, longest task: ${figures} (target: under 50 ms)${longest('dur') < 50 ? '' : '  MISSED'}`);
}
