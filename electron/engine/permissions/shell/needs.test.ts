import { expect, test } from 'vitest';
import { expectCommandOutcomes, outcomes, testPermissions } from '../../../../test/support/layers/permissions.ts';

test('read-only commands go ahead inside the project, and nowhere else', () =>
  expectCommandOutcomes(
    { links: { out: '../outside', 'src/note': '../../outside/note.txt' } },
    {
      allowed: [
        'ls',
        'ls -la src',
        'cat README.md | head -n 3',
        'wc -l src/*.ts',
        'cd src && cat ../README.md',
        'pwd; which node',
        'grep -rn "/api/users" src',
        'grep -r -A 3 x',
        'find . -name "*.ts" -not -path "./x/*"',
        'echo "$HOME"',
        'du -sh .',
        'rg -n "a|b" src -g "*.ts" | cut -d: -f1 | sort | uniq -c | sort -k1,1nr',
        'rg --files',
        'nl -ba README.md | sed -n 1,20p',
        "sed -n '1,20p;/^import/,$p' README.md",
        "jq -r '.include | keys[]' README.md",
        'tree -L 2 -I node_modules',
        'git -C . diff',
        'git -C src/.. status',
        'git status',
        'git --no-pager log --oneline -5',
        'git diff HEAD~1 -- src',
        'git branch -a',
        'git diff --name-only a..b',
        'ls 2>/dev/null',
        'ls 2>&1',
        'cat < README.md',
        'timeout 5 cat README.md',
        'diff <(ls) README.md',
        'cat src/{a,b}.ts',
        'cat <<EOF\nhi\nEOF',
        'ls # rm x',
        'ls || true',
        'for f in a b; do echo "$f"; done',
      ],
      asks: [
        'cat ../outside/note.txt',
        'cat out/note.txt',
        'cat src/*',
        'cat out/../outside/note.txt',
        'ls ~',
        'echo ../*',
        'cat "$F"',
        'cd .. && ls',
        'cd; ls',
        'cd src; cat ../README.md',
        'cat < out/note.txt',
        'grep -f out/note.txt README.md',
        'grep -fout/note.txt x',
        'grep -R x src',
        'rg x out',
        'rg -e x out',
        'rg --files out',
        'rg -L x',
        'rg --pre=ls x',
        'sed -n p out/note.txt',
        "sed -n '1r out/note.txt' README.md",
        "sed 'w x' -e p",
        'sort $X',
        'uniq README.md -c',
        'cut -f1 out/note.txt',
        'nl -ba out/note.txt',
        'jq . out/note.txt',
        `jq -n 'import "out/a" as $a; $a'`,
        'tree out',
        'tree -l',
        'git -C src status',
        'git -C out/.. status',
        'git -C . -C src status',
        'find -L .',
        'find . -delete',
        'find . -exec ls {} +',
        'find $X',
        'wc --files0-from=README.md',
        './ls',
        'LS',
        'git branch x',
        'git diff --output=x',
        'git diff --outp=x',
        'git -c a=b status',
        'git grep -Oless x',
        'cd src && git status',
        'PATH=. ls',
        'PATH=.; ls',
        'ls > list',
        'ls >& list',
        'ls $(touch x)',
        'echo $((x))',
        'echo ${x@P}',
        'echo "${PWD:+$\'`touch x`\'}"',
        'ls() { ls; }',
        'ls "',
        'cat <<EOF\n$(touch x)\nEOF',
        'for f in a b; do cat README.md; cd src; done',
        'echo $(ls ")',
        'printf -v PATH .',
      ],
    },
  ));

test('a Bash rule is the exact command, or has wildcards that respect word breaks', () =>
  expectCommandOutcomes(
    {
      allow: [
        'Bash(npm test)',
        'Bash(make *)',
        'Bash(tsc*)',
        'Bash(cargo build:*)',
        'Bash(git * main)',
        'Bash(rm \\*.o)',
      ],
    },
    {
      allowed: [
        'npm test',
        ' npm  "test" ',
        'make',
        'make all',
        'tsc',
        'tscx',
        'cargo build',
        'cargo build -r',
        'git push origin main',
        'rm *.o',
        'timeout -s KILL 5 nice -n 3 nohup npm test',
        'time npm test',
        'CI=1 npm test',
        'npm test 2>&1 | tail -5',
        'npm test && make "$TARGET"',
        'make "$(cat README.md)"',
      ],
      asks: [
        'npm test x',
        'makefile',
        'cargo builds',
        'git push origin mainline',
        'rm a.o',
        'npm test; rm x',
        'npm test & rm x',
        'npm test\nrm x',
        'make `rm x`',
        'make "${a:-$(rm x)}"',
        'make <(rm x)',
        'make > log',
        'NODE_OPTIONS=x npm test',
        'sudo make',
        'timeout $X make',
        '\\time -o log make',
        'make "',
      ],
    },
  ));

test('a redirect is an edit, and no rule covers a protected path', () =>
  expectCommandOutcomes(
    { mode: 'acceptEdits', allow: ['Bash(cp *)', 'Bash(tee *)'], deny: ['Edit(/locked/**)'] },
    {
      allowed: ['echo a > new.txt', 'cp README.md src', 'cp .claude/settings.json copy.json'],
      asks: [
        'echo a > ../outside/x',
        'echo a > .git/config',
        'echo a > "$F"',
        'cp x .git/hooks/pre-commit',
        'cp src/.npmrc .',
        'tee -a ~/.bashrc',
      ],
      denied: ['echo a >> locked/x', 'cp x locked/y', 'sed -i s/a/b/ locked/y', '{ echo a; } > locked/x'],
    },
  ));

test('a clamp bars every other command, read-only ones too, and grants nothing', async () => {
  const table = {
    allowed: ['git status'],
    asks: ['git push'],
    denied: ['ls', 'git status && ls', 'git log $(ls)', 'git "', '$X'],
  };
  expect(await outcomes(testPermissions(), 'Bash', table, { bashClamp: ['Bash(git *)'] })).toEqual(table);
});

test('a permission says whether the command can have effects', async () => {
  const fixture = testPermissions({ mode: 'bypassPermissions' });
  const readOnly = async (command: string) =>
    ({ readOnly: undefined, ...(await fixture.check('Bash', command)) }).readOnly;
  const commands = ['cat ../outside/note.txt', 'timeout 5 ls', 'ls > x', 'ls; touch x', 'find $X'];
  expect(await Promise.all(commands.map(readOnly))).toEqual([true, true, false, false, false]);
});

test('huge or deeply nested commands ask, and break nothing', () =>
  expectCommandOutcomes(
    {},
    {
      asks: [
        `echo ${'a'.repeat(300_000)}`,
        `${'$('.repeat(5000)}ls${')'.repeat(5000)}`,
        `echo $((${'1+'.repeat(50_000)}x))`,
      ],
    },
  ));
