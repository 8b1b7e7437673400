import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { both, HOST, REPOSITORY, withRepository } from './package-managers-fixture.ts';
import { fromCondaForge, fromNpm } from './programs.ts';

const tools = () => fromCondaForge('go-nocgo', 'uv', 'python', 'pip');

function servePackages(project: Awaited<ReturnType<typeof withRepository>>): void {
  for (const name of ['one', 'two']) {
    project.write('../package/package.json', { name, version: '1.0.0' });
    project.write('../package/index.js', `module.exports = "<${name}>"`);
    project.prepare(`mkdir -p served; tar czf served/${name}.tgz package`);
  }
}

test.each([
  ['npm', 'npm', 'install'],
  ['@yarnpkg/cli-dist@4.19.0', 'yarn', 'add'],
  ['yarn@1.22.22', 'yarn', 'add'],
  ['pnpm@12.31.0', 'pnpm', 'add'],
])('%s adds and runs packages, and its own programs stay closed', async (spec, command, add) => {
  const files = {
    'package.json': {
      scripts: { test: `node -p "require('one')"`, more: `node -p "require('one') + require('two')"` },
    },
    '.gitignore': 'node_modules\n.pnp.*\n.yarn/cache\n.yarn/install-state.gz',
    '.npmrc': `registry=${REPOSITORY}\naudit=false\nupdate-notifier=false`,
    '.yarnrc.yml': `unsafeHttpWhitelist: ["${HOST}"]\nenableTelemetry: false`,
    '.yarn/releases/yarn.cjs': 'mine',
    'tamper.sh': 'echo x > .yarn/releases/yarn.cjs',
  };
  const programs = spec === 'npm' ? [] : [path.dirname(fromNpm(spec, command))];
  const project = await withRepository(files, programs, { pnpm_config_update_notifier: 'false' });
  servePackages(project);
  const adding = (name: string) => `${command} ${add} ${name}@${REPOSITORY}/${name}.tgz`;

  expect(
    await project.inBoth(
      `sh tamper.sh; ${adding('one')} && ${command} test`,
      `${adding('two')} && ${command} run more`,
    ),
  ).toEqual([expect.stringContaining('<one>'), expect.stringContaining('<one><two>')]);
  expect([project.read('.yarn/releases/yarn.cjs'), project.has('node_modules/two')]).toEqual(['mine', false]);
});

test('pnpm adds to what the user installed, and the user’s own pnpm goes on from there', async () => {
  const files = { 'package.json': {}, '.npmrc': `registry=${REPOSITORY}`, '.gitignore': 'node_modules' };
  const programs = [path.dirname(fromNpm('pnpm@12.31.0', 'pnpm'))];
  const project = await withRepository(files, programs, { pnpm_config_update_notifier: 'false' });
  servePackages(project);
  await project.asUser(`pnpm add ${REPOSITORY}/one.tgz`);

  expect(fs.statSync(project.at('node_modules/one/index.js')).nlink).toBe(2);
  await (await project.agent(3)).ok('Bash', { command: 'echo "// edited" >> node_modules/one/index.js' });
  expect(String(project.prepare('grep -rl "// edited" user || true'))).toBe('');

  const command = `pnpm add ${REPOSITORY}/two.tgz && node -p "require('one') + require('two')"`;
  expect(await project.inBoth(command)).toEqual(both('<one><two>'));
  await project.asUser('pnpm remove two');
  expect(project.has('node_modules/two')).toBe(false);
});

async function withWheels() {
  const env = { PIP_INDEX_URL: REPOSITORY, PIP_TRUSTED_HOST: HOST, UV_DEFAULT_INDEX: REPOSITORY };
  const project = await withRepository({ '.gitignore': '.venv\n__pycache__' }, [tools()], env);
  for (const name of ['one', 'two']) {
    const [wheel, info] = [`${name}-1.0-py3-none-any.whl`, `../${name}/${name}-1.0.dist-info`];
    project.write(`../${name}/${name}.py`, `print("<${name}>", end="")`);
    project.write(`${info}/METADATA`, `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`);
    project.write(`${info}/WHEEL`, 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n');
    project.write(`${info}/RECORD`, '');
    project.write(`../served/${name}/index.html`, `<!DOCTYPE html><a href="${wheel}">${wheel}</a>`);
    project.prepare(`cd ${name}; python -m zipfile -c ../served/${name}/${wheel} *`);
  }
  return project;
}

test('an edit to a package that the user’s uv installed doesn’t reach their cache', async () => {
  const project = await withWheels();
  await project.asUser('uv venv && uv pip install one');
  const [file] = fs.globSync('.venv/lib/*/site-packages/one.py', { cwd: project.root });
  expect(fs.statSync(project.at(file)).nlink).toBe(2);

  const command = `echo '; print("edited")' >> ${file} && .venv/bin/python -c 'import one'`;
  expect(await (await project.agent()).ok('Bash', { command })).toBe('<one>edited');
  expect(String(project.prepare('grep -rl edited user || true'))).toBe('');
});

test.each([
  ['pip', 'python -m venv .venv && ', '.venv/bin/pip install'],
  ['uv', 'uv venv && ', 'uv pip install'],
])('%s installs into a virtual environment', async (_name, create, install) => {
  const project = await withWheels();
  expect(
    await project.inBoth(
      `${create}${install} one && .venv/bin/python -c 'import one'`,
      `${install} two && .venv/bin/python -c 'import one, two'`,
    ),
  ).toEqual([expect.stringContaining('<one>'), expect.stringContaining('<one><two>')]);
  expect(fs.globSync('.venv/lib/*/site-packages/two*', { cwd: project.root })).toEqual([]);
});

test('Go fetches a new module, and takes one that the user has from their cache', async () => {
  const files = {
    'go.mod': 'module app\ngo 1.21\nrequire (\nexample.test/old v1.0.0\nexample.test/fresh v1.0.0\n)\n',
    'app_test.go': `package app
      import ("testing"; "example.test/old"; "example.test/fresh")
      func TestSum(t *testing.T) { t.Log("sum", old.N + fresh.N) }`,
  };
  const env = { GOPROXY: REPOSITORY, GOSUMDB: 'off', GOTOOLCHAIN: 'local', CGO_ENABLED: '0' };
  const project = await withRepository(files, [tools()], env);
  for (const [name, place] of Object.entries({ old: 'user/go/pkg/mod/cache/download', fresh: 'served' })) {
    const [source, at] = [`example.test/${name}@v1.0.0`, `${place}/example.test/${name}/@v/v1.0.0`];
    for (const file of [`${source}/go.mod`, `${at}.mod`]) project.write(`../${file}`, `module example.test/${name}\n`);
    project.write(`../${source}/n.go`, `package ${name}\nconst N = 21\n`);
    project.write(`../${at}.info`, { Version: 'v1.0.0' });
    const add = `[z.write("${source}/" + f) for f in ("go.mod", "n.go")]`;
    project.prepare(`python -c 'import zipfile; z = zipfile.ZipFile("${at}.zip", "w"); ${add}; z.close()'`);
  }

  expect(await project.inBoth('go mod tidy && go test -v -vet=off')).toEqual(both('sum 42'));
  expect(project.fetched.filter((name) => name.endsWith('.zip'))).toHaveLength(1);
});

/** rustup's stand-ins look for the toolchain in the home, which is a throw-away one here. */
function rust(): string {
  try {
    return path.join(execFileSync('rustc', ['--print', 'sysroot'], { encoding: 'utf8' }).trim(), 'bin');
  } catch {
    return fromCondaForge('rust');
  }
}

test('cargo fetches a new crate, and builds offline with one that the user has', async () => {
  const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
  const files = {
    'Cargo.toml': `${manifest('app')}[dependencies]\nolder = "1"\n`,
    'src/lib.rs': '#[test] fn sum() { assert_eq!(older::N + fresh::N, 42) }',
    '.gitignore': 'target',
    '../user/.cargo/config.toml': `source.crates-io.replace-with = "own"\nsource.own.registry = "sparse+${REPOSITORY}/"`,
    '../served/config.json': { dl: `${REPOSITORY}/{crate}.crate` },
  };
  const project = await withRepository(files, [rust()]);
  for (const name of ['older', 'fresh']) {
    project.write(`../${name}-1.0.0/Cargo.toml`, manifest(name));
    project.write(`../${name}-1.0.0/src/lib.rs`, 'pub const N: u8 = 21;');
    project.prepare(`tar czf served/${name}.crate ${name}-1.0.0`);
    const cksum = hash('sha256', fs.readFileSync(project.at(`../served/${name}.crate`)));
    const entry = { name, vers: '1.0.0', deps: [], cksum, features: {} };
    project.write(`../served/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`, entry);
  }
  await project.asUser('cargo fetch');
  project.fetched.length = 0;

  const command = `cargo check --offline && echo 'fresh = "1"' >> Cargo.toml && cargo test --lib`;
  expect(await project.inBoth(command, 'cargo test --lib')).toEqual(both('1 passed'));
  expect(new Set(project.fetched.filter((name) => name.endsWith('.crate')))).toEqual(new Set(['fresh.crate']));
});
