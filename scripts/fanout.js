#!/usr/bin/env node
// The `fanout` command. This file runs on Node 20; the app needs Node 24, which npm installs beside it.
const NODE_NEEDED = 24;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const { createRequire, enableCompileCache } =
  process.getBuiltinModule?.('node:module') ?? (await import('node:module'));
const require = createRequire(import.meta.url);
const fs = require('node:fs');
const path = require('node:path');

function refuse(message) {
  console.error(`fanout: ${message}`);
  process.exit(2);
}

function bundledNode() {
  const binary = process.platform === 'win32' ? 'node.exe' : 'node';
  const candidates = require.resolve.paths('node').map((folder) => path.join(folder, 'node', 'bin', binary));
  return candidates.find((file) => fs.existsSync(file));
}

function relaunch() {
  const node = !process.env.FANOUT_RELAUNCHED && bundledNode();
  if (!node) refuse(`this is Node ${process.versions.node}. Install Node ${NODE_NEEDED} or later, then try again.`);
  const child = require('node:child_process').spawn(node, process.argv.slice(1), {
    stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
    env: { ...process.env, FANOUT_RELAUNCHED: '1' },
  });
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  child.on('error', (error) => refuse(`${node} did not start: ${error.message}`));
  child.on('exit', (code, signal) => process.exit(code ?? 128 + require('node:os').constants.signals[signal]));
}

async function start() {
  if (process.env.FANOUT_RELAUNCHED) {
    delete process.env.FANOUT_RELAUNCHED;
    // Killing the command must end the work, and the spending, although it goes on in this second process.
    process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
    process.channel?.unref();
  }
  const root = path.dirname(require.resolve('../package.json'));
  const cli = path.join(root, 'dist', 'cli.js');
  if (!fs.existsSync(cli)) refuse(`Fanout is not built yet. Run "npm ci" in ${root}.`);
  enableCompileCache(path.join(root, 'node_modules', '.cache', 'fanout'));
  await import('../dist/cli.js');
}

if (Number.parseInt(process.versions.node) < NODE_NEEDED) relaunch();
else await start();
