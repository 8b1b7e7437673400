import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createTempProject } from '../../../../test/support/temp-project.ts';
import { shimFolders } from '../../system/platform/seatbelt.ts';
import { sandboxJobs } from './runtime.ts';

const LOCALHOST = '(allow network-outbound (remote ip "localhost:*"))';
const TRUSTD = 'com.apple.trustd.agent';

// The runtime writes a profile with no help from macOS, so it can be read on any system that has bash.
describe.skipIf(process.platform === 'win32')('the Seatbelt profile', () => {
  const { project, env, remove } = createTempProject();
  const real = Object.getOwnPropertyDescriptors(process);
  const profileOf = (script: string, hosts: string[]) => {
    const filesystem = { allowWrite: [project], denyWrite: [path.join(project, '.claude')], denyRead: [] };
    const wrapping = { id: randomUUID(), script, cwd: project, filesystem, hosts };
    return sandboxJobs.wrapCommand(wrapping, new AbortController().signal);
  };

  beforeAll(async () => {
    Object.defineProperty(process, 'platform', { value: 'darwin' });
    await sandboxJobs.startSandbox({ env });
  });
  afterAll(async () => {
    await sandboxJobs.stopSandbox();
    Object.defineProperties(process, { platform: real.platform, env: real.env, cwd: real.cwd });
    remove();
  });

  test('closes what Fanout names, and leaves a new repository’s files open', async () => {
    const profile = await profileOf('git init', []);
    expect(profile).toMatch(/^\/usr\/bin\/env .*\/usr\/bin\/sandbox-exec/s);
    expect(profile).toContain(`(subpath "${project}/.claude")`);
    const patterns = [...profile.matchAll(/\(regex ("(?:[^"\\]|\\.)*")\)/g)].map(
      ([, text = '']) => new RegExp(JSON.parse(text)),
    );
    const isClosed = (file: string) => patterns.some((pattern) => pattern.test(file));
    expect(isClosed('/private/var/empty/a/.git/config')).toBe(true);
    expect(['.git/config', '.git/hooks/x', '.vscode/x'].filter((name) => isClosed(`${project}/new/${name}`))).toEqual(
      [],
    );
  });

  test('opens localhost and trustd only for the commands that need them, even at the same moment', async () => {
    const profiles = await Promise.all([
      profileOf('npm test', ['localhost']),
      profileOf('npm test', ['registry.npmjs.org']),
      profileOf('cd api && go mod download', ['proxy.golang.org']),
      profileOf('go vet', []),
    ]);
    expect(profiles.map((profile) => profile.includes(LOCALHOST))).toEqual([true, false, false, false]);
    expect(profiles.map((profile) => profile.includes(TRUSTD))).toEqual([false, false, true, false]);
  });
});

test.skipIf(process.platform === 'win32')(
  'macOS’s stand-in for mktemp uses TMPDIR unless it is given a template',
  () => {
    const { project, places, remove } = createTempProject();
    onTestFinished(remove);
    const shim = path.join(...shimFolders(places.resourcesDir, 'darwin'), 'mktemp');
    const made = (...args: string[]) =>
      execFileSync(shim, args, { cwd: project, env: { TMPDIR: `${project}/` }, encoding: 'utf8' });
    expect(made()).toMatch(new RegExp(`^${project}/tmp\\.\\w{10}\n$`));
    expect(made('-d', '-t', 'my build')).toMatch(new RegExp(`^${project}/my build\\.\\w{10}\n$`));
    expect(made('-d', 'own.XXXX')).toMatch(/^own\.\w{4}\n$/);
  },
);
