// From a click to the painted screen, in Chromium: a long conversation and a large library.
import { chromium, type Locator } from '@playwright/test';
import { findBrowser } from '../../scripts/browser.ts';
import { createWorkspace } from '../hosts/workspace.ts';
import { button, composer, GREET, say, storeConversation } from '../screen-steps.ts';

const [MESSAGES, WORKFLOWS] = [5000, 1000];

async function measure(label: string, target: Locator, text: string): Promise<void> {
  const ms = await target.evaluate(async (element: HTMLElement, expected) => {
    const start = performance.now();
    element.click();
    do await new Promise(requestAnimationFrame);
    while (!document.body.textContent.includes(expected));
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - start;
  }, text);
  console.log(`${label.padEnd(44)}${ms.toFixed(1).padStart(8)} ms   target under 300 ms`);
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
} finally {
  await browser.close();
  await workspace.close();
}
