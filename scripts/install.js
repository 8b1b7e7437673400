// Lets `npm start` and `npm test` work on a fresh clone. It runs before any package is there, on Node 20 or later.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

const read = (file) => JSON.parse(fs.readFileSync(new URL(`../${file}`, import.meta.url), 'utf8')).packages;

function isInstalled() {
  if (!fs.existsSync(new URL('../node_modules/.package-lock.json', import.meta.url))) return false;
  const installed = read('node_modules/.package-lock.json');
  return Object.entries(read('package-lock.json')).every(
    ([name, { version, optional, devOptional }]) =>
      name === '' || optional || devOptional || installed[name]?.version === version,
  );
}

if (!isInstalled()) {
  console.error('Installing packages. This happens once.');
  const npm = [
    process.env.npm_execpath,
    'ci',
    '--include=dev',
    '--include=optional',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ];
  process.exitCode = spawnSync(process.execPath, npm, { stdio: 'inherit' }).status ?? 1;
}
