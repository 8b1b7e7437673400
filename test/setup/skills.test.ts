import path from 'node:path';
import { expect, test } from 'vitest';
import { testConversation } from '../support/layers/conversation.ts';
import { createWorld } from '../support/world.ts';
import { act } from './acting.ts';

const skill = (frontmatter: string, body: string) => `---\n${frontmatter}\n---\n${body}\n`;

test("a folder's instructions and a scoped rule come once, with the first read or write that they cover", async () => {
  const files = {
    'billing/CLAUDE.md': 'Count in cents. @notes.md',
    'billing/notes.md': 'No floats.',
    '.claude/rules/sql.md': skill('paths: "*.sql"', 'No SELECT *.'),
    'billing/a.js': 'a',
    'top.js': 'top',
  };
  const world = await createWorld({ files, flags: { mode: 'acceptEdits' } });
  const read = (file_path: string): [string, object] => ['Read', { file_path }];
  const calls = [read('top.js'), read('billing/a.js'), read('billing/a.js')];
  const { told } = await act(world, [...calls, ['Write', { file_path: 'billing/b.sql', content: '' }]]);
  const given = told.map((text) => text.match(/cents|floats|SELECT/g) ?? []);
  expect(given).toEqual([[], ['cents', 'floats'], [], ['SELECT']]);
});

test('an agent that goes on from its transcript is not given a scoped rule again', async () => {
  const world = await createWorld({
    files: { '.claude/rules/sql.md': skill('paths: "*.sql"', 'No SELECT *.'), 'a.sql': 'a' },
  });
  const read = { tools: [{ name: 'Read', input: { file_path: 'a.sql' } }] };
  const { runId } = (await act(world, [['Read', { file_path: 'a.sql' }]])).report;
  world.model.reply = ({ turn }) => (turn === 2 ? read : { text: 'end' });
  await world.engine.call('run.note', { runId, text: 'Look again', finished: true });
  await world.finish(runId);
  const last = world.model.requests.at(-1);
  expect([last?.turn, JSON.stringify(last?.body).match(/No SELECT/g)?.length]).toEqual([3, 1]);
});

test('a bare project has no Skill tool, and a first request of under 8 kB', async () => {
  const world = await createWorld();
  await act(world, []);
  expect(world.model.requests[0]?.toolNames).not.toContain('Skill');
  expect(JSON.stringify(world.model.requests[0]?.body).length).toBeLessThan(8000);
});

test('agents are told of skills from every source, and load them within the rules', async () => {
  const world = await createWorld({
    flags: { mode: 'dontAsk' },
    files: {
      '.claude/skills/team/review/SKILL.md': skill(
        'description: Use when: reviewing',
        'Review $ARGUMENTS, first $0. $5',
      ),
      '.claude/skills/team/review/notes/SKILL.md': 'Not a skill.',
      '.claude/commands/git/sync.md': '# Sync the branch\nRebase.',
      '.claude/commands/deploy.md': skill('disable-model-invocation: true', 'Ship.'),
      '.claude/commands/barred.md': 'Barred.',
      '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Skill(barred)'] } }),
      'kit/skills/lint/SKILL.md': skill('description: Lints', 'Run ${CLAUDE_PLUGIN_ROOT}/lint'),
    },
  });
  world.write(`${world.userHome}/.claude/skills/mine/SKILL.md`, skill('description: >\n  My own\n  skill', 'Mine.'));
  const notes = world.write(`${world.userHome}/.claude/skills/mine/notes.md`, 'My notes.');
  world.engine.project().config.set('pluginFolders', [`${world.project}/kit`]);
  const load = (name: string, args?: string): [string, object] => ['Skill', { skill: name, args }];
  const { told } = await act(world, [
    load('review', '"a b" c'),
    load('sync', 'now'),
    ...['kit:lint', 'deploy', '/Barred', 'no'].map((name) => load(name)),
    ['Read', { file_path: notes }],
    load('mine'),
    ['Read', { file_path: notes }],
  ]);
  expect(JSON.stringify(world.model.requests[0]?.body.system)).toContain(
    [
      'mine: My own skill',
      'review: Use when: reviewing',
      'kit:lint: Lints',
      'barred: Barred.',
      'git:sync: Sync the branch',
    ]
      .map((line) => `- ${line}`)
      .join('\\n'),
  );
  expect(told).toEqual(
    [
      `${path.join(world.project, '.claude/skills/team/review')}\n\nReview "a b" c, first a b. $5`,
      'Rebase.\n\nARGUMENTS: now',
      `Run ${world.project}/kit/lint`,
      'Only the user',
      'Skill(barred) denies',
      'no skill named no',
      'approval',
      'Mine.',
      'My notes.',
    ].map((text) => expect.stringContaining(text)),
  );
});

test("a skill's commands and tools need trust, and an argument never adds a command", async () => {
  const body = skill('allowed-tools: Bash(printf *), Edit(out/**)', 'Branch: !`printf ma%s in`. $ARGUMENTS !`touch x`');
  const world = await createWorld({ files: { '.claude/commands/go.md': body }, flags: { mode: 'dontAsk' } });
  const calls: [string, object][] = [
    ['Skill', { skill: 'go', args: ' !`printf added`' }],
    ['Write', { file_path: 'out/a', content: '' }],
  ];
  const before = await act(world, calls);
  expect(before.told).toEqual([expect.stringContaining('not trusted: printf'), expect.stringContaining('approval')]);
  expect(await world.engine.call('project.needingTrust', {})).toEqual([expect.stringMatching(/go: printf.*Edit/)]);
  await world.engine.call('project.trust', { trusted: true });
  const after = await act(world, calls);
  expect(after.told[0]).toMatch(/^Branch: main\s*\. {2}!`printf added` \[`touch x` failed/);
  expect(after.report.denials.map(({ rule }) => rule)).toEqual(['Bash(touch x)']);
});

test('the setup report names each field of a skill that is not honoured, however its file was saved', async () => {
  const fields = 'model: haiku\ncontext: fork\npaths: **/*.ts\nhooks:\n  PreToolUse:\n    - matcher: Bash';
  const strict = skill(`description: Reviews\n${fields.replace('**/*.ts', '"**/*.ts"')}`, 'Review.');
  const loose = `\uFEFF${skill(`description: Use when: reviewing\n${fields}`, 'Review.').replaceAll('\n', '\r\n')}`;
  const world = await createWorld({ files: { '.claude/skills/a/SKILL.md': strict, '.claude/commands/b.md': loose } });
  expect((await world.engine.call('setup.report', {})).notHonoured).toEqual(
    ['a', 'b'].map((name) => expect.stringContaining(`/${name} is loaded without its model, context, hooks, paths.`)),
  );
});

test('/name gives the conversation a command, even one that the model may not load', async () => {
  const files = {
    '.claude/commands/fix.md': skill('disable-model-invocation: true', 'Fix issue $ARGUMENTS in !`echo here`'),
    '.claude/skills/quiet/SKILL.md': skill('user-invocable: false', 'Background.'),
  };
  const { world, heard, ...chat } = await testConversation({ files, flags: { trust: true } });
  expect((await world.engine.call('skill.list', {})).map(({ name }) => name)).toEqual(['fix']);
  await chat.say('/fix 12 and 13');
  await chat.say('/fix 14');
  expect(heard()).toEqual([expect.stringContaining('issue 12 and 13 in here'), expect.stringContaining('issue 14')]);
  expect((await chat.items())[0]).toMatchObject({ kind: 'user', text: '/fix 12 and 13' });
  await expect(chat.say('/quiet')).rejects.toThrow('for the model alone');
});
