// From a click to the painted screen, in Chromium: a long conversation, a large library and a launch card.
import { chromium, type Locator, type Page } from '@playwright/test';
import fs from 'node:fs';
import path from 'node:path';
import { findBrowser } from '../scripts/browser.ts';
import { APP_ROOT, createWorkspace } from '../test/support/workspace.ts';
import { button, composer, GREET, say, storeConversation } from '../e2e/pages/screen-steps.ts';

const [MESSAGES, WORKFLOWS] = [5000, 1000];

const show = (label: string, ms: number) =>
  console.log(`${label.padEnd(44)}${ms.toFixed(1).padStart(8)} ms   target under 300 ms`);

async function measure(label: string, target: Locator, text: string): Promise<void> {
  const ms = await target.evaluate(async (element: HTMLElement, expected) => {
    const start = performance.now();
    element.click();
    do await new Promise(requestAnimationFrame);
    while (!document.body.textContent.includes(expected));
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - start;
  }, text);
  show(label, ms);
}

/** From the end of the model's reply, which holds the script, to the frame that shows the card's estimate. */
async function measureCard(page: Page): Promise<void> {
  const script = fs.readFileSync(path.join(APP_ROOT, 'resources', 'workflows', 'review-diff.js'), 'utf8');
  let repliedAt = 0;
  workspace.model.reply = () => {
    repliedAt = Date.now();
    return { tools: [{ name: 'Workflow', input: { script } }] };
  };
  const shown = page.waitForFunction(() => document.body.textContent.includes('paid by') && Date.now());
  await say(page, 'Review my diff');
  show('Show the launch card of review-diff', Number(await (await shown).jsonValue()) - repliedAt);
}

const workspace = await createWorkspace();
const browser = await chromium.launch({ executablePath: findBrowser(), args: ['--disable-gpu'] });
try {
  for (let n = 0; n < WORKFLOWS; n++)
    workspace.write(`.claude/workflows/w${n}.js`, GREET.replace("'greet'", `'w${n}'`));
  const page = await browser.newPage();
  await page.goto(await workspace.launch(['serve', workspace.project]).printed(/http:\S+(?=\n)/));
  await say(page, 'The long one');
  await page.getByText('ok', { exact: true }).waitFor();
  storeConversation(workspace.home, MESSAGES);
  await button(page, 'Start a conversation').click();
  await composer(page).waitFor();

  await measure(`Show a conversation of ${MESSAGES} messages`, button(page, 'The long one'), `Item ${MESSAGES}.`);
  await measure(`Show a library of ${WORKFLOWS} workflows`, button(page, 'Library'), 'Greet some people');
  await button(page, 'Start a conversation').click();
  await measureCard(page);
} finally {
  await browser.close();
  await workspace.close();
}
