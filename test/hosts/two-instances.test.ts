import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { openFanout } from '../../electron/hosts/library/fanout.ts';
import { createTempProject } from '../support/temp-project.ts';
import { APP_ROOT } from '../support/workspace.ts';
import { META } from './test-client.ts';

/** An instance with its own allowed host, denied file and variables, whose proxy answers every request with `name`. */
async function instance(name: string) {
  const proxy = http.createServer((_request, response) => response.end(`proxy ${name}`));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const space = createTempProject({
    '../user/fanout/settings.json': { sandboxHosts: [`${name}.example.test`] },
    '.claude/settings.json': { permissions: { deny: [`Read(./${name}.txt)`] } },
    'a.txt': 'file a',
    'b.txt': 'file b',
    'probe.sh': `for each in a b; do
      grep -s file $each.txt || echo hidden
      curl -sf http://$each.example.test/ && echo || echo blocked
    done
    echo $JAVA_TOOL_OPTIONS | grep -o 'owner=.'
    touch "$1/intruder" 2>/dev/null`,
  });
  const env = {
    ...space.env,
    ANTHROPIC_API_KEY: 'dummy',
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${proxy.address().port}`,
    HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    JAVA_TOOL_OPTIONS: `-Downer=${name}`,
  };
  const fanout = await openFanout({ project: space.project, env, allow: ['Bash'] }, { appRoot: APP_ROOT });
  onTestFinished(async () => {
    await fanout.close();
    proxy.close().closeAllConnections();
    space.remove();
  });
  async function probe(other: { project: string }) {
    const run = await fanout.run({ script: `${META}return await fanout.shell('bash probe.sh ${other.project}')` });
    const { result, error } = await run.report;
    return error ?? result.stdout.trim().split('\n');
  }
  return { project: space.project, close: () => fanout.close(), probe };
}

const SEEN_BY_A = ['hidden', 'proxy a', 'file b', 'blocked', 'owner=a'];
const SEEN_BY_B = ['file a', 'blocked', 'hidden', 'proxy b', 'owner=b'];

test.runIf(process.platform === 'linux')(
  "two instances never get each other's hosts, paths, proxy or variables, and either outlives the other",
  async () => {
    const [a, b] = [await instance('a'), await instance('b')];
    expect(await a.probe(b)).toEqual(SEEN_BY_A);
    expect(await Promise.all([b.probe(a), a.probe(b)])).toEqual([SEEN_BY_B, SEEN_BY_A]);
    await a.close();
    const later = await instance('a');
    expect(await Promise.all([b.probe(a), later.probe(b)])).toEqual([SEEN_BY_B, SEEN_BY_A]);
    await b.close();
    expect(await later.probe(b)).toEqual(SEEN_BY_A);
    expect([a, b].filter(({ project }) => fs.existsSync(`${project}/intruder`))).toEqual([]);
  },
);
