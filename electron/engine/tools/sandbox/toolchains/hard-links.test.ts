import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { testTools } from '../../../../../test/support/layers/tools.ts';

function withCache() {
  const fixture = testTools({ files: { 'api/env/pyvenv.cfg': '' } });
  function install(file: string): string {
    const cached = `../user/cache/${path.basename(file)}`;
    fixture.write(cached, 'clean\n');
    fs.chmodSync(fixture.at(cached), 0o755);
    fs.utimesSync(fixture.at(cached), 1000, 1000);
    fs.mkdirSync(path.dirname(fixture.at(file)), { recursive: true });
    fs.linkSync(fixture.at(cached), fixture.at(file));
    return cached;
  }
  return { ...fixture, install };
}

test('a command’s edit of an installed file never reaches the user’s cache, after a later install too', async () => {
  const project = withCache();
  const agent = await project.agent();
  for (const name of ['one', 'two']) {
    for (const file of [`web/node_modules/.pnpm/${name}/${name}.js`, `api/env/lib/python3/site-packages/${name}.py`]) {
      const cached = project.install(file);
      expect(await agent.ok('Bash', { command: `find ${file} -perm 755 -mtime +999; echo new >> ${file}` })).toBe(file);
      expect([project.read(file), project.read(cached)]).toEqual(['clean\nnew\n', 'clean\n']);
    }
  }
});

test('Edit and Write leave the user’s cache alone', async () => {
  const project = withCache();
  const cached = ['node_modules/a.js', 'node_modules/b.js'].map(project.install);
  const agent = await project.agent();
  await agent.ok('Edit', { file_path: 'node_modules/a.js', old_string: 'clean', new_string: 'new' });
  await agent.ok('Read', { file_path: 'node_modules/b.js' });
  await agent.ok('Write', { file_path: 'node_modules/b.js', content: 'new' });
  expect(cached.map(project.read)).toEqual(['clean\n', 'clean\n']);
});
