import { expect, onTestFinished } from 'vitest';
import { createWorkspace, type Workspace } from '../support/workspace.ts';

/** The environment's account is taken away, so that only the one under test can answer. */
const NO_ACCOUNT = { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined };

/** A workspace with one account, added through the command line as a user would. */
export async function withAccount(flagsFor: (workspace: Workspace) => string[]) {
  const workspace = await createWorkspace();
  onTestFinished(workspace.close);
  const cli = (...args: string[]) => workspace.cli(args, NO_ACCOUNT);
  const added = await workspace.launch(['account', 'add', 'real', ...flagsFor(workspace)], {
    env: NO_ACCOUNT,
    input: 'dummy-key',
  }).ended;
  expect(added.code, added.stderr).toBe(0);

  async function run(body: string, ...flags: string[]) {
    workspace.write('flow.js', `export const meta = { name: 'flow', description: 'A test' };\n${body}`);
    const { code, stdout, stderr } = await cli('run', 'flow.js', '--account', 'real', '--json', ...flags);
    expect(stdout, stderr).not.toBe('');
    return { code, ...(JSON.parse(stdout) as { runId: string; result: unknown; usage: Record<string, number> }) };
  }
  return { workspace, cli, run };
}
