import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { testTools } from '../../../../test/support/layers/tools.ts';

test.runIf(process.platform === 'linux')(
  'where the sandbox can’t start, only read-only commands run, until it is mended',
  async () => {
    const fixture = testTools({ files: { a: 'text' } });
    fixture.write('../bin/bwrap', '#!/bin/sh\necho "No permission to create a namespace" >&2; exit 1\n');
    fs.chmodSync(fixture.at('../bin/bwrap'), 0o755);
    fixture.env.PATH = `${fixture.at('../bin')}${path.delimiter}${fixture.env.PATH}`;
    const agent = await fixture.agent();
    const held = await agent.call('Bash', { command: 'touch made' });
    expect(held).toMatchObject({ needsSandbox: true, content: expect.stringMatching(/a namespace.*--no-sandbox/) });
    expect([await agent.ok('Bash', { command: 'cat a' }), fixture.has('made')]).toEqual(['text', false]);

    fs.rmSync(fixture.at('../bin/bwrap'));
    const succeeds = async () => !(await agent.call('Bash', { command: 'touch made' })).isError;
    await expect.poll(succeeds, { timeout: 30_000 }).toBe(true);
    await agent.fails('Bash', { command: 'touch ../outside' });
  },
);

test.runIf(process.platform === 'linux')('a command runs in the sandbox although `which` gives no answer', async () => {
  const fixture = testTools();
  fs.chmodSync(fixture.write('../bin/which', '#!/bin/sh\nexit 1\n'), 0o755);
  fixture.env.PATH = `${fixture.at('../bin')}${path.delimiter}${fixture.env.PATH}`;
  const agent = await fixture.agent();
  await agent.ok('Bash', { command: 'touch made' });
  await agent.fails('Bash', { command: 'touch ../outside' });
  expect(fixture.has('made')).toBe(true);
});
