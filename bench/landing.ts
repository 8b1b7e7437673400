// Making and recycling worktrees, then applying and committing 40 agents' changes. The argument is the number of files in the project.
import pLimit from 'p-limit';
import { openTools, RUN } from '../test/support/layers/open-tools.ts';

const AGENTS = 40;
const AT_ONCE = 2;
const ALONE = 4;
const count = Number(process.argv[2] ?? 100_000);
const fixture = openTools();

async function measure(what: string, work: () => Promise<unknown>): Promise<void> {
  const [startedAt, before] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(before);
  const [wallMs, cpuMs] = [performance.now() - startedAt, (user + system) / 1000];
  console.log(`${what}: ${wallMs.toFixed(0)} ms, ${cpuMs.toFixed(0)} ms of Fanout's own CPU`);
}

async function work(agentId: number, calledAt?: number): Promise<void> {
  const agent = await fixture.agent(agentId, { isolation: 'worktree', calledAt });
  await agent.ok('Bash', { command: `echo edited >> src/0/${agentId}.ts` });
  await agent.ok('Write', { file_path: `new/${agentId}.ts`, content: 'export {};\n' });
  await agent.session.close(true);
}

try {
  for (let index = 0; index < count; index++) fixture.write(`src/${Math.floor(index / 100)}/${index}.ts`, `${index}\n`);
  fixture.commitAll();
  console.log(`${AGENTS} agents on ${count.toLocaleString('en-US')} files`);
  console.log('Each opens a worktree, edits a file with a command, writes another and closes it.');
  await measure('The first', () => work(0));
  for (let id = 1; id < ALONE; id++) await measure('One in a recycled worktree (target 1 s)', () => work(id));
  const [rest, calledAt] = [Array(AGENTS).keys().drop(ALONE), performance.now()];
  await measure(`The rest, ${AT_ONCE} at once`, () => pLimit(AT_ONCE).map(rest, (id) => work(id, calledAt)));
  await measure('Apply (target 2 s)', () => fixture.changes.applyReady(RUN));
  const ids = (await fixture.changes.list(RUN)).map(({ id }) => id);
  await measure('Revert', () => fixture.changes.revert(RUN, ids));
  await measure('Apply again', () => fixture.changes.apply(RUN, ids));
  await measure('Commit', () => fixture.changes.commit(fixture.root, { runId: RUN, ids, message: 'Work' }));
} finally {
  await fixture.close();
}
