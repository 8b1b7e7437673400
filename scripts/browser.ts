// Finds what the Playwright suite runs in. Run as a script, it installs a browser if there is none.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from '@playwright/test';
import { hasDisplay, installedElectron } from '../electron/terminal/installed-electron.ts';

const root = path.join(import.meta.dirname, '..');
const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'microsoft-edge'];
const APPLICATIONS = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
];

function onPath(command: string): string[] {
  return (process.env.PATH ?? '').split(path.delimiter).map((folder) => path.join(folder, command));
}

export function findBrowser(): string | undefined {
  const candidates = [...COMMANDS.flatMap(onPath), ...APPLICATIONS, chromium.executablePath()];
  return process.env.FANOUT_TEST_BROWSER || candidates.find((file) => fs.existsSync(file));
}

/** `FANOUT_TEST_HOST` is `browser` or `electron`; without it, Electron is used where it can run. */
export function findElectron(): string | undefined {
  const wanted = process.env.FANOUT_TEST_HOST;
  const binary = wanted !== 'browser' && hasDisplay(process.env) ? installedElectron(root) : undefined;
  if (wanted === 'electron' && !binary)
    throw new Error('Electron or a display is missing. Run "npx install-electron".');
  return binary;
}

function installBrowser(): void {
  const run = (command: string, ...args: string[]) => spawnSync(command, args, { stdio: 'inherit' }).status === 0;
  if (process.getuid?.() === 0 && onPath('apt-get').some((file) => fs.existsSync(file))) {
    process.env.DEBIAN_FRONTEND = 'noninteractive';
    run('apt-get', 'update', '-qq');
    run('apt-get', 'install', '-y', '-qq', '--no-install-recommends', 'chromium', 'fonts-liberation');
  } else {
    run(process.execPath, path.join(root, 'node_modules/playwright/cli.js'), 'install', 'chromium');
  }
}

if (import.meta.main && !findElectron() && !findBrowser()) {
  installBrowser();
  if (!findBrowser()) {
    console.error('The tests need a browser. Install Chromium ("sudo apt-get install chromium") or Chrome,');
    console.error('or set FANOUT_TEST_BROWSER to the path of one.');
    process.exitCode = 1;
  }
}
