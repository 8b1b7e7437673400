import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { testRig } from '../../../e2e/tools/test-rig.ts';

test.runIf(process.platform === 'linux')(
  'where the sandbox can’t start, the approval says so and the command runs',
  async () => {
    const rig = testRig({ interactive: true, settings: { mode: 'default' } });
    rig.write('../bin/bwrap', '#!/bin/sh\necho "No permission to create a namespace" >&2; exit 1\n');
    fs.chmodSync(rig.at('../bin/bwrap'), 0o755);
    rig.env.PATH = `${rig.at('../bin')}${path.delimiter}${rig.env.PATH}`;
    const running = (await rig.agent()).ok('Bash', { command: 'touch made' });
    await expect.poll(() => rig.approvals.list(), { timeout: 30_000 }).toHaveLength(1);
    expect(JSON.stringify(rig.approvals.list())).toMatch(/not sandboxed/i);
    for (const { id, requests } of rig.approvals.list()) {
      rig.approvals.answer({ groupId: id, requestIds: requests.map((request) => request.id), answer: 'once' });
    }
    await running;
    expect(fs.readdirSync(rig.root)).toEqual(['made']);
  },
);
