// Runs of several shapes, each at two sizes ten times apart, through the command line and the window's protocol.
// Usage: node bench/runs.ts [part of a shape's name]
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunRow } from '../shared/protocol/run.ts';
import type { FakeReply, FakeRequest } from '../test/support/fake-model/anthropic.ts';
import { META, startWorkflow } from '../test/hosts/test-client.ts';
import { benchWorkspace, runInWindow, show, throughCommand, throughWindow } from './parts/measure.ts';

interface Shape {
  name: (size: number) => string;
  size: number;
  agents: (size: number) => number;
  reply?: (request: FakeRequest, size: number) => FakeReply;
  runs?: (size: number) => number;
}

const READ = { tools: [{ name: 'Read', input: { file_path: 'a.txt' } }] };
const SHAPES: Shape[] = [
  { name: (n) => `${n} one-turn agents`, size: 1000, agents: (n) => n },
  {
    name: (n) => `20 replies in ${n} pieces`,
    size: 500,
    agents: () => 20,
    reply: (_, n) => ({ text: 'word '.repeat(n), pieces: n }),
  },
  {
    name: (n) => `20 agents of ${n} turns`,
    size: 5,
    agents: () => 20,
    reply: ({ turn }, n) => (turn < n - 1 ? READ : { text: 'ok' }),
  },
  {
    name: (n) => `20 results of ${n} kB`,
    size: 100,
    agents: () => 20,
    // Billed as a short reply, since the fake would otherwise cut it off at the model's limit.
    reply: (_, n) => ({ text: 'x'.repeat(n * 1000), pieces: 200, usage: { output_tokens: 1000 } }),
  },
  {
    name: (n) => `16 commands printing ${n} MB`,
    size: 10,
    agents: () => 16,
    reply({ turn, latest }, n) {
      if (turn === 0) return { tools: [{ name: 'Bash', input: { command: `yes | head -c ${n}000000` } }] };
      return latest.startsWith('y\ny') ? { text: 'ok' } : { status: 400, message: latest };
    },
  },
  { name: (n) => `${n} runs at once, 100 agents each`, size: 1, agents: () => 100, runs: (n) => n },
];

const fanOut = (count: number) => `${META}
  const ask = (i) => agent('Check item ' + i).then((text) => text.length)
  const batches = Array.from({ length: Math.ceil(${count} / 2000) }, (_, batch) => batch * 2000)
  const sizes = await pipeline(batches, (from) => pipeline(Array.from({ length: Math.min(2000, ${count} - from) }, (_, i) => from + i), ask))
  return sizes.flat().length`;

const wanted = (name: string) => name.includes(process.argv[2] ?? '');
console.log('Targets: ten times the size in at most 12 times the time, under 400 MB, no block over 50 ms.');

for (const shape of SHAPES) {
  for (const size of [shape.size, shape.size * 10].filter((n) => wanted(shape.name(n)))) {
    for (const through of shape.runs ? ['window'] : ['command', 'window']) {
      const workspace = await benchWorkspace();
      const script = fanOut(shape.agents(size));
      workspace.write('a.txt', 'A line of an ordinary source file.\n'.repeat(100));
      workspace.model.reply = (request) =>
        (request.isChat ? undefined : shape.reply?.(request, size)) ?? { text: 'ok' };
      const costs =
        through === 'command'
          ? await throughCommand(workspace, ['run', workspace.write('job.js', script)])
          : await throughWindow(workspace, (client) => runInWindow(client, script, shape.runs?.(size)));
      show(`${shape.name(size)}, ${through}`, costs);
      await workspace.close();
    }
  }
}

if (wanted('replay')) {
  const workspace = await benchWorkspace();
  const { stdout } = await throughCommand(workspace, ['run', workspace.write('job.js', fanOut(1000)), '--json']);
  show(
    'replay of 1000 results (target 1 s), command',
    await throughCommand(workspace, ['resume', JSON.parse(stdout).runId]),
  );
  if (workspace.model.requests.length !== 1000) throw new Error('The replay asked the model again.');
  await workspace.close();
}

if (wanted('steer')) {
  const workspace = await benchWorkspace();
  workspace.model.reply = ({ isChat }) => (isChat ? { text: 'ok' } : sleep(200, { text: 'ok' }));
  const costs = await throughWindow(workspace, async (client) => {
    const reach = async (passes: (run: RunRow) => boolean) => {
      while (!client.runs().slice(-1).some(passes)) await sleep(20);
    };
    await startWorkflow(client, fanOut(10_000));
    await reach(({ counts }) => counts.done >= 1000);
    const runId = client.runs()[0]?.id ?? '';
    await client.call('run.pause', { runId });
    await reach(({ status }) => status === 'paused');
    await client.call('run.open', { runId });
    await client.call('run.resume', { runId });
    await reach(({ launch, counts }) => launch === 2 && counts.done >= 3000);
    await client.call('run.stop', { runId });
  });
  show('steer 10000 agents: pause, open, resume, stop', costs);
  await workspace.close();
}

if (wanted('past runs')) {
  const workspace = await benchWorkspace();
  for (const [count, more] of [
    [100, 100],
    [1000, 900],
  ] as const) {
    await throughWindow(workspace, async (client) => {
      for (let made = 0; made < more; made += 10) {
        client.batches.length = 0;
        await runInWindow(client, fanOut(3), 10);
      }
    });
    show(`list ${count} past runs, command`, await throughCommand(workspace, ['runs', '--json']));
    const openAndSearch = await throughWindow(workspace, async ({ call }) => {
      await call('app.snapshot', {});
      await call('run.search', { text: 'nothing has this' });
    });
    show(`open and search ${count} past runs, window`, openAndSearch);
  }
  await workspace.close();
}
