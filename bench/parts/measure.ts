import fs from 'node:fs';
import { stripTypeScriptTypes } from 'node:module';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { follow, socketBridge, startWorkflow, type TestClient } from '../../test/hosts/test-client.ts';
import { createWorkspace, type Workspace } from '../../test/support/workspace.ts';

export interface Costs {
  seconds: number;
  cpuS: number;
  /** Without the threads that compile, collect garbage and run the script. */
  mainCpuS: number;
  mb: number;
  blockMs: number;
  diskMb: number;
}

/** Given as JavaScript, since loading Node's type stripper would add a tenth of a second to what is measured. */
const PROBE = `data:text/javascript;base64,${Buffer.from(
  stripTypeScriptTypes(fs.readFileSync(path.join(import.meta.dirname, 'probe.ts'), 'utf8')),
).toString('base64')}`;

/** A workspace with no caps in the way, whose processes report their costs. */
export async function benchWorkspace(overrides: object = {}) {
  const workspace = await createWorkspace();
  const free = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const permissions = { allow: ['Bash'] };
  const settings = { permissions, concurrency: 256, maxAgents: 10_000, prices: { 'claude-sonnet-5-6': free } };
  workspace.write(path.join(workspace.home, 'settings.json'), JSON.stringify({ ...settings, ...overrides }));
  return workspace;
}

function launch(workspace: Workspace, args: string[]) {
  const file = path.join(workspace.root, 'probe.json');
  const options = `--import ${PROBE} ${process.env.FANOUT_NODE_OPTIONS ?? ''}`;
  const started = workspace.launch(args, { env: { FANOUT_PROBE: file, NODE_OPTIONS: options } });
  const costs = (seconds: number): Costs => {
    const diskMb = fs.statSync(path.join(workspace.home, 'fanout.db')).size / 2 ** 20;
    return { seconds, ...JSON.parse(fs.readFileSync(file, 'utf8')), diskMb };
  };
  return { ...started, costs };
}

/** Times the whole process. */
export async function throughCommand(workspace: Workspace, args: string[]): Promise<Costs & { stdout: string }> {
  const startedAt = performance.now();
  const { ended, costs } = launch(workspace, args);
  const { code, stdout, stderr } = await ended;
  if (code !== 0) throw new Error(`fanout ${args.join(' ')} gave ${code}: ${stderr.slice(-500)}`);
  return { ...costs((performance.now() - startedAt) / 1000), stdout };
}

/** Times `work` alone, done over the window's protocol. */
export async function throughWindow(
  workspace: Workspace,
  work: (client: TestClient) => Promise<unknown>,
): Promise<Costs> {
  const { child, ended, printed, costs } = launch(workspace, ['serve']);
  const client = follow(await socketBridge(await printed(/http:\S+(?=\s)/)));
  const startedAt = performance.now();
  await work(client);
  const seconds = (performance.now() - startedAt) / 1000;
  child.kill();
  await ended;
  return costs(seconds);
}

export async function runInWindow(client: TestClient, script: string, times = 1): Promise<void> {
  for (let i = 0; i < times; i++) await startWorkflow(client, script);
  const settled = () => new Map(client.runs().flatMap((run) => (run.status === 'running' ? [] : [[run.id, run]])));
  while (settled().size < times) await sleep(20);
  for (const run of settled().values()) {
    if (run.status !== 'completed' || run.failureCount > 0) throw new Error(JSON.stringify(run));
  }
}

export function show(name: string, { seconds, cpuS, mb, blockMs, diskMb }: Costs): void {
  const figures = [`${seconds.toFixed(2)} s`, `${cpuS.toFixed(2)} s CPU`, `${mb.toFixed(0)} MB`];
  figures.push(`${diskMb.toFixed(1)} MB stored`, `longest block ${blockMs.toFixed(0)} ms`);
  console.log(`${name.padEnd(48)} ${figures.join(', ')}`);
}
