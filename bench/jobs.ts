// Two whole jobs through each host, at two sizes ten times apart: an audit that is corrected and updated, and a
// migration that is landed. Usage: node bench/jobs.ts [the smaller number of files]
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { FakeReply, FakeRequest } from '../test/support/fake-model/anthropic.ts';
import type { Workspace } from '../test/support/workspace.ts';
import { JOB_HOSTS, type JobHost } from './parts/job-hosts.ts';
import { benchWorkspace } from './parts/measure.ts';

const SMALL = Number(process.argv[2] ?? 30);
const meta = (name: string) => `export const meta = { name: '${name}', description: 'A job' }\n`;
const AUDIT = `${meta('audit')}const files = await fanout.files('src/*.ts')
  const review = async (file) => ({ file, line: 1, severity: 'low', message: await agent('Review ' + file) })
  return { findings: await pipeline(files, review) }`;
const MIGRATION = `${meta('migration')}const files = await fanout.files('src/*.ts')
  return await pipeline(files, (file) => agent('Migrate ' + file, { isolation: 'worktree' }))`;

function reply({ prompt, turn }: FakeRequest): FakeReply {
  const file_path = /src\/\d+\.ts/.exec(prompt)?.[0];
  if (turn === 0) return { tools: [{ name: 'Read', input: { file_path } }] };
  if (turn > 1 || !prompt.includes('Migrate')) return { text: 'Done' };
  return { tools: [{ name: 'Edit', input: { file_path, old_string: 'moment', new_string: 'dateFns' } }] };
}

async function createProject(size: number): Promise<Workspace> {
  const workspace = await benchWorkspace({ permissions: { allow: ['Edit(./**)'] }, concurrency: 16 });
  for (let index = 0; index < size; index++)
    workspace.write(`src/${index}.ts`, `import moment;\n${`// A line of file ${index}\n`.repeat(100)}`);
  workspace.write(path.join(workspace.userHome, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
  workspace.write('.claude/workflows/audit.js', AUDIT);
  workspace.write('.claude/workflows/migration.js', MIGRATION);
  for (const args of ['init -q', 'add -A', 'commit -qm Start'])
    execFileSync('git', args.split(' '), { cwd: workspace.project, env: workspace.environment() });
  workspace.model.reply = reply;
  return workspace;
}

type Time = <Value>(action: string, requests: number, work: () => Promise<Value>) => Promise<Value>;

async function doJobs(host: JobHost, workspace: Workspace, size: number, time: Time): Promise<void> {
  const expectMigrated = (count: number) => {
    const files = fs.globSync(path.join(workspace.project, 'src', '*.ts'));
    const migrated = files.filter((file) => fs.readFileSync(file, 'utf8').includes('dateFns')).length;
    if (migrated !== count) throw new Error(`${migrated} files are migrated, where ${count} should be.`);
  };

  await time('Forecast', 0, () => host.forecast('audit'));
  const runId = await time('A pilot of 3', 6, () => host.run('audit', { pilot: 3 }));
  await time('Run the rest', 2 * (size - 3), () => host.resume(runId));
  await time('Report the findings', 0, () => host.report(runId));
  await time('Update, with no change', 0, () => host.run('audit', { reuse: true }));
  fs.appendFileSync(path.join(workspace.project, 'src', '0.ts'), '// Edited\n');
  await time('Update, with one file edited', 2, () => host.run('audit', { reuse: true }));
  await time('A note to all, once finished', size, () => host.note(runId, 'Be brief'));

  const changer = await time('Migrate in worktrees', 3 * size, () => host.run('migration'));
  await time('List the changes', 0, () => host.changes(changer));
  await time('Apply', 0, () => host.apply(changer));
  expectMigrated(size);
  await time('Revert', 0, () => host.revert(changer));
  expectMigrated(0);
  await time('Apply again, and commit', 0, () => host.apply(changer, 'Migrate'));
  expectMigrated(size);
}

const seconds: Record<string, Record<string, number>> = {};
for (const [name, open] of Object.entries(JOB_HOSTS)) {
  for (const size of [SMALL, SMALL * 10]) {
    const workspace = await createProject(size);
    const host = await open(workspace);
    await doJobs(host, workspace, size, async (action, requests, work) => {
      const [startedAt, before] = [performance.now(), workspace.model.requests.length];
      const value = await work();
      (seconds[action] ??= {})[`${name}, ${size}`] = Math.round((performance.now() - startedAt) / 10) / 100;
      const made = workspace.model.requests.length - before;
      if (made !== requests) throw new Error(`"${action}" made ${made} requests, where it should make ${requests}.`);
      return value;
    }).finally(async () => {
      await host.close?.();
      await workspace.close();
    });
  }
}
console.table(seconds);
