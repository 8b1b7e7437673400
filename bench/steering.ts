// What it costs to correct a run, beside one clean pass, as the fake model bills it with the cache warm.
import { execFileSync } from 'node:child_process';
import { RunReport } from '../shared/protocol/run.ts';
import type { FakeReply, FakeRequest } from '../test/support/fake-model/anthropic.ts';
import { billOf } from '../test/support/fake-model/prices.ts';
import { createWorkspace, type Workspace } from '../test/support/workspace.ts';

const AGENTS = 30;
const TURNS = 10;
const NOTE = 'Leave out anything that is only in a test file.';
const SCRIPT = `export const meta = { name: 'job', description: 'One agent for each file' }
return pipeline(Array.from({ length: ${AGENTS} }, (_, n) => n), (n) => agent('Work on file ' + n, { label: 'f' + n }))`;

const call = (name: string, input: object): FakeReply => ({ tools: [{ name, input }], usage: { output_tokens: 200 } });
const say = (text: string): FakeReply => ({ text, usage: { output_tokens: 200 } });
const fileOf = ({ prompt }: FakeRequest) => `src/${/\d+/.exec(prompt)?.[0]}.js`;

async function fanout(space: Workspace, ...args: string[]) {
  const { stdout, stderr, code } = await space.cli([
    ...args,
    '--json',
    '--concurrency',
    String(AGENTS),
    '--no-sandbox',
  ]);
  if (code !== 0 && code !== 3) throw new Error(stderr);
  return RunReport.parse(JSON.parse(stdout));
}

function expectAll({ result }: RunReport, answer: string): void {
  if (JSON.stringify(result) !== JSON.stringify(Array(AGENTS).fill(answer))) throw new Error(JSON.stringify(result));
}

async function inWorkspace(work: (space: Workspace) => Promise<void>): Promise<void> {
  const space = await createWorkspace();
  space.write('job.js', SCRIPT);
  for (let n = 0; n < AGENTS; n++)
    space.write(`src/${n}.js`, `var first = ${n};\n${`// a line of ordinary source in file ${n}\n`.repeat(120)}`);
  await work(space).finally(space.close);
}

function show(name: string, ratio: number, most = Infinity): void {
  console.log(
    `${name.padEnd(48)} ${ratio.toFixed(3)} times one clean pass${most < Infinity ? ` (at most ${most})` : ''}`,
  );
  if (ratio > most) process.exitCode = 1;
}

function review(request: FakeRequest): FakeReply {
  if (request.turn < TURNS - 1) return call('Read', { file_path: `src/${request.turn}.js` });
  return say(JSON.stringify(request.body.messages).includes(NOTE) ? 'corrected' : 'first');
}

let cleanUsd = 0;
await inWorkspace(async (space) => {
  space.model.reply = review;
  const { runId } = await fanout(space, 'run', 'job.js');
  cleanUsd = billOf(space.model);
  expectAll(await fanout(space, 'note', runId, NOTE, '--finished'), 'corrected');
  show('a note to 30 finished agents', billOf(space.model) / cleanUsd, 1.25);
});

await inWorkspace(async (space) => {
  const [allHalfWay, noted] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  let waiting = 0;
  space.model.reply = async (request) => {
    if (request.turn !== TURNS / 2 - 1) return review(request);
    if (++waiting === AGENTS) allHalfWay.resolve();
    return noted.promise.then(() => review(request));
  };
  const running = fanout(space, 'run', 'job.js');
  await Promise.race([allHalfWay.promise, running]);
  const [runId = ''] = /run_\w+/.exec((await space.cli(['runs'])).stdout) ?? [];
  await space.cli(['note', runId, NOTE]);
  noted.resolve();
  expectAll(await running, 'corrected');
  show('a note to 30 agents at half-way', billOf(space.model) / cleanUsd, 1.15);
});

/** Reads, edits, tests and asks git, and gives up at the first denial. */
function migrate(request: FakeRequest): FakeReply {
  if (request.latest.includes('needs approval')) return say('denied');
  const file_path = fileOf(request);
  const turns = [
    call('Read', { file_path }),
    call('Edit', { file_path, old_string: 'var first', new_string: 'const first' }),
    call('Bash', { command: `node --check ${file_path}` }),
    call('Bash', { command: `git add --dry-run ${file_path}` }),
  ];
  return turns[request.turn] ?? say('migrated');
}

const allowing = (rules: string[]) => rules.flatMap((rule) => ['--allow', rule]);

function prepareMigration(space: Workspace): void {
  execFileSync('git', ['init', '-q'], { cwd: space.project, env: space.environment() });
  space.model.reply = migrate;
}

await inWorkspace(async (space) => {
  prepareMigration(space);
  expectAll(await fanout(space, 'run', 'job.js', ...allowing(['Edit', 'Bash'])), 'migrated');
  cleanUsd = billOf(space.model);
});

await inWorkspace(async (space) => {
  prepareMigration(space);
  let report = await fanout(space, 'run', 'job.js');
  for (let retry = 0; retry < 3; retry++) {
    const rules = [...new Set(report.denials.map(({ rule }) => rule))];
    console.log(`  retried with ${rules.join(', ')}`);
    report = await fanout(space, 'resume', report.runId, '--retry-failed', ...allowing(rules));
  }
  expectAll(report, 'migrated');
  show('denied three times, and retried each time', billOf(space.model) / cleanUsd, 1.3);
});
