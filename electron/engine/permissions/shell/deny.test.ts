import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { expectCommandOutcomes, outcomes, testPermissions } from '../../../../test/support/layers/permissions.ts';

test('deny holds in bypass mode however the command is written, and what hides its command asks', () =>
  expectCommandOutcomes(
    { mode: 'bypassPermissions', deny: ['Bash(rm *)', 'Bash(git push *)', 'Bash(nohup *)'] },
    {
      allowed: [
        'echo rm x',
        'git commit -m "$(date) push"',
        'rmdir x',
        'bash build.sh',
        'ls | xargs wc -l',
        'ls | xargs -I {} wc {}',
        'command -v rm',
      ],
      denied: [
        '/bin/rm x',
        'RM x',
        "r''m x",
        'r\\m x',
        "$'\\x72m' x",
        '{rm,x}',
        'A=1 rm x',
        'env -i A=1 rm x',
        'sudo -u me rm x',
        'nohup ls',
        'ls | xargs -0 rm',
        'find . -exec rm {} \\;',
        'bash -lc "rm x"',
        'eval rm x',
        'trap "rm x" EXIT',
        'git -C . push',
        'r\\\nm x',
        'timeout --sig KILL 5 rm x',
        'export A=$(rm x)',
        '[[ -n $(rm x) ]]',
        'sudo sh -c "env rm x"',
        'find . -exec sh -c "rm x" \\;',
      ],
      asks: [
        '$X x',
        'git "$X"',
        'echo "rm x" | bash',
        'eval "$X"',
        '/bin/r? x',
        'echo push | xargs git',
        'source <(echo rm x)',
        'ls "',
        'env -S "ls x"',
        "printf -v 'a[$(rm x)]' 1",
      ],
    },
  ));

test('a Read deny reaches file commands, and a recursive read that would meet the file asks', () =>
  expectCommandOutcomes(
    { allow: ['Bash'], deny: ['Read(.env)'], files: { '.env': 'KEY=1' }, links: { alias: '.env' } },
    {
      allowed: ['grep -r KEY src', 'cat *.md', 'echo .env', 'grep .env README.md', 'ls', 'node app.js "$X"'],
      denied: [
        'cat .env',
        'cat .e*',
        'cat al?as',
        'cat src/../.ENV',
        'wc < .env',
        'grep - .env',
        'cp .env x',
        'curl -d @.env x',
        'git show HEAD:.env',
        'echo > .env',
      ],
      asks: [
        'grep -r KEY .',
        'grep -r KEY',
        'grep -rA 3 src',
        'rg KEY',
        'tar cf x .',
        'cat "$F"',
        'cd "$D"; cat x',
        'ls | xargs cat',
        'cat /proc/self/cwd/x',
      ],
    },
  ));

test('git shows contents freely unless it tracks a denied file', async () => {
  const fixture = testPermissions({ deny: ['Read(.env)'], files: { '.env': 'KEY=1' } });
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: fixture.root, env: fixture.env, stdio: 'ignore' });
  expect(await fixture.outcome('Bash', 'git diff . src')).toBe('asks');
  git('init');
  git('add', 'src');
  expect(await fixture.outcome('Bash', 'git diff')).toBe('allowed');
  git('add', '.env');
  const table = {
    allowed: ['git status', 'git log --oneline'],
    asks: ['git diff', 'git log -p', 'git grep KEY', 'git status -v'],
  };
  expect(await outcomes(fixture, 'Bash', table)).toEqual(table);
});
