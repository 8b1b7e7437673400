// An audit of this repository's own source: a first run, an update with nothing changed, and one with 1% of the files edited.
// Usage: node bench/reuse.ts [agents for each file]
import fs from 'node:fs';
import path from 'node:path';
import { unattendedScope } from '../electron/engine/runs/calls/unattended-scope.ts';
import type { RunReport } from '../shared/protocol/run.ts';
import { META } from '../test/hosts/test-client.ts';
import { createEngine } from '../test/support/engine.ts';
import { APP_ROOT } from '../test/support/workspace.ts';
import { benchWorkspace, show, throughCommand } from './parts/measure.ts';

const FILES = 500;
const AT_ONCE = 64;
const UPDATES = 5;
const RECORDING_ROUNDS = 3;
const sources = fs.globSync('{electron,renderer,shared}/**/*.{ts,tsx}', { cwd: APP_ROOT }).sort().slice(0, FILES);

/** An agent reads its file, searches the project for what imports it, and lists its folder. */
const callsFor = (file: string): { name: string; input: object }[] => [
  { name: 'Read', input: { file_path: file } },
  { name: 'Grep', input: { pattern: `/${path.basename(file)}'` } },
  { name: 'Glob', input: { pattern: `${path.dirname(file)}/*` } },
];

/** Another searches its own folder, looks for its test anywhere, and runs a command. */
const otherCallsFor = (file: string) => [
  { name: 'Grep', input: { pattern: path.parse(file).name, path: path.dirname(file), glob: '*.ts' } },
  { name: 'Glob', input: { pattern: `**/${path.parse(file).name}.test.ts` } },
  { name: 'Bash', input: { command: `grep -n TODO ${file}` } },
];

const script = (passes: number) => `${META}
  const files = ${JSON.stringify(sources)}
  const review = (pass) => pipeline(files, (file) => agent('Review ' + file + ' pass ' + pass, { phase: 'Review' }))
  const answers = await pipeline([...Array(${passes}).keys()], review)
  return agent('Sum up: ' + answers.flat().join(), { phase: 'Summary' })`;

async function measure(passes: number, calls = callsFor): Promise<void> {
  const workspace = await benchWorkspace();
  const settings = { concurrency: AT_ONCE, maxAgents: 10_000, runCapUsd: 10_000, dailyCapUsd: 10_000 };
  workspace.write(path.join(workspace.home, 'settings.json'), JSON.stringify(settings));
  for (const file of sources) workspace.write(file, fs.readFileSync(path.join(APP_ROOT, file), 'utf8'));
  const job = workspace.write(path.join(workspace.root, 'job.js'), script(passes));
  let summaryRequests = 0;
  workspace.model.reply = ({ prompt, turn, body }) => {
    const file = /^Review (\S+)/.exec(prompt)?.[1];
    if (file === undefined) summaryRequests++;
    const call = file === undefined ? undefined : calls(file)[turn];
    return call ? { tools: [call] } : { text: String(JSON.stringify(body.messages).match(/TODO/g)?.length ?? 0) };
  };

  async function run(name: string, ...flags: string[]) {
    workspace.model.requests.length = summaryRequests = 0;
    const costs = await throughCommand(workspace, ['run', job, '--json', ...flags]);
    const report = JSON.parse(costs.stdout) as RunReport;
    show(`${FILES * passes} agents${calls === callsFor ? '' : ' with commands'}, ${name}`, costs);
    console.log(`  ${costs.mainCpuS.toFixed(2)} s CPU on the main thread`);
    const { length } = workspace.model.requests;
    console.log(`  ${length} requests (${summaryRequests} for the summary), $${report.usage.costUsd?.toFixed(3)}`);
    return { ...costs, runId: report.runId, usd: report.usage.costUsd ?? NaN };
  }

  const first = await run('first run');
  const seconds: number[] = [];
  for (let round = 0; round < UPDATES; round++) seconds.push((await run('no change', '--reuse')).seconds);
  console.log(`  Median of ${UPDATES}: ${seconds.sort((a, b) => a - b)[UPDATES >> 1]?.toFixed(2)} s`);
  for (const file of sources.filter((_, index) => index % 100 === 50))
    fs.appendFileSync(path.join(workspace.project, file), '// TODO: look at this again.\n');
  const update = await run('1% of the files edited', '--reuse');
  console.log(
    `  ${((100 * update.usd) / first.usd).toFixed(2)}% of the first run's cost, summary included (target 2%)`,
  );
  await run('no change since', '--reuse');
  if (passes === 1 && calls === callsFor) await measureRecording(workspace, first);
  await workspace.close();
}

/**
 * Makes the agents' tool calls with and without a trace, in turn and as many at once as the run did, and sets the
 * difference against the first run.
 */
async function measureRecording(
  workspace: Awaited<ReturnType<typeof benchWorkspace>>,
  first: { runId: string; cpuS: number },
) {
  const { project } = workspace;
  const engine = createEngine({ appRoot: APP_ROOT, env: workspace.environment(), host: 'terminal', project });
  const plan = engine.runs.plan(first.runId);
  const { model } = engine.models.resolve({ choice: plan.model, effort: null, project });
  const context = { signal: new AbortController().signal };
  async function cpuMsOf(files: string[], isTraced: boolean): Promise<number> {
    const before = process.cpuUsage();
    const work = async (file: string) => {
      const requester = { label: file, ...(isTraced && { runId: first.runId, agentId: -2 }) };
      const scope = { ...unattendedScope(plan), requester };
      const session = await engine.project().toolbox.open({ scope, model, tools: null, disallowedTools: [] });
      for (const call of callsFor(file)) await session.call({ id: 'call', ...call }, context);
      await session.close(true);
    };
    await Promise.all(files.map(work));
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  }
  // Whichever went first would otherwise pay for compiling the tools.
  await cpuMsOf(sources.slice(0, AT_ONCE), false);
  let [addedMs, tracedFirst] = [0, true];
  for (let round = 0; round < RECORDING_ROUNDS; round++) {
    for (let from = 0; from < FILES; from += AT_ONCE, tracedFirst = !tracedFirst) {
      for (const isTraced of [tracedFirst, !tracedFirst])
        addedMs +=
          ((isTraced ? 1 : -1) * (await cpuMsOf(sources.slice(from, from + AT_ONCE), isTraced))) / RECORDING_ROUNDS;
    }
  }
  console.log(
    `Recording: ${addedMs.toFixed(0)} ms CPU, ${(addedMs / first.cpuS / 10).toFixed(1)}% of the first run's (target 5%)`,
  );
  await engine.close();
}

/** Each command that may write has the project's files looked at before and after it. */
async function measureCommands(files: number): Promise<void> {
  const workspace = await benchWorkspace();
  for (let file = 0; file < files; file++) workspace.write(`${file % 40}/${file % 1000}/${file}.ts`, String(file));
  const costOf = async (commands: number) => {
    const source = `${META}for (let i = 0; i < ${commands}; i++) await fanout.shell('sh -c true')`;
    return (await throughCommand(workspace, ['run', workspace.write(path.join(workspace.root, 'job.js'), source)]))
      .cpuS;
  };
  const first = await costOf(1);
  const each = ((await costOf(11)) - first) / 10;
  console.log(
    `Commands among ${files} files: ${first.toFixed(2)} s CPU for a run of one, and ${each.toFixed(2)} s for each more`,
  );
  await workspace.close();
}

await measureCommands(20_000);
console.log('Targets with no change: no request, and under 1 s at 500 agents and 5 s at 5,000.');
for (const passes of process.argv[2] ? [Number(process.argv[2])] : [1, 10]) await measure(passes);
if (!process.argv[2]) await measure(1, otherCallsFor);
