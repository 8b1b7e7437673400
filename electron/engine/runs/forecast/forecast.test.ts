import { expect, test } from 'vitest';
import { createDice } from '../../../../test/simulation/dice.ts';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld, type World } from '../../../../test/support/world.ts';

const forecastOf = (world: World, script: string) => world.engine.runs.forecast(world.plan(script));
const counts = ({ phases }: Awaited<ReturnType<typeof forecastOf>>) => phases.map(({ title, count }) => [title, count]);
const declaring = (rules: string[]) =>
  `export const meta = { name: 'job', description: 'd', permissions: ${JSON.stringify(rules)} }\n`;

test('with history, the range of a script that lists its files is within a factor of 4, and holds 9 bills in 10', async () => {
  const world = await createWorld({ host: 'terminal', env: { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0' } });
  const dice = createDice(1);
  world.model.reply = ({ prompt, turn }) => {
    const usage = { output_tokens: dice.between(50, 900) };
    const read = { name: 'Read', input: { file_path: /Audit (\S+)/.exec(prompt)?.[1], limit: turn === 0 ? 2000 : 20 } };
    return turn === 0 || dice.chance(0.3) ? { tools: [read], usage } : { text: 'Sound', usage };
  };
  const held: boolean[] = [];
  for (let round = 0; round <= 10; round++) {
    const [files, lines] = [dice.between(3, 10), dice.pick([10, 60, 300, 1200])];
    for (let file = 0; file < files; file++)
      world.write(
        `${round}/${file}.js`,
        `const value = compute(${round}, ${file}); // a line of code\n`.repeat(dice.between(lines / 2, lines * 1.5)),
      );
    const options = `{ model: '${dice.pick(['haiku', 'sonnet', 'opus'])}' }`;
    const script = `${META}await pipeline(await fanout.files('${round}/*.js'), (file) => agent('Audit ' + file, ${options}))`;
    const { usd, ...forecast } = await forecastOf(world, script);
    const bill = (await world.run(script)).usage.costUsd;
    expect(forecast).toMatchObject({ exact: true, isOpenEnded: false, agents: files });
    expect(usd.low).toBeLessThan(usd.high);
    if (round === 0) continue;
    expect(usd.high / usd.low).toBeLessThanOrEqual(4);
    held.push(usd.low <= bill && bill <= usd.high);
  }
  expect(held.filter(Boolean).length).toBeGreaterThanOrEqual(9);
}, 120_000);

test('both sides of an answer are followed, and an unknown count has a price for each and no upper end', async () => {
  const world = await createWorld({ flags: { maxAgents: 20 } });
  const bounded = await forecastOf(
    world,
    `${META}if ((await fanout.shell('git diff')).exitCode) throw new Error('No diff')
    const { ok } = await agent('judge', { phase: 'Judge', schema: { type: 'object', properties: { ok: { type: 'boolean' } } } })
    if (!ok) await agent('appeal', { phase: 'Appeal' })
    for (let round = 0; round < 5 && (await fanout.shell('npm test')).exitCode; round++) await agent('fix', { phase: 'Fix' })`,
  );
  expect(Object.fromEntries(counts(bounded))).toEqual({ Judge: '1', Appeal: '0 to 1', Fix: '0 to 5' });
  expect(bounded).toMatchObject({ isOpenEnded: false, commands: ['git diff', 'npm test'] });
  const endless = await forecastOf(
    world,
    `${META}while ((await fanout.shell('npm test')).exitCode) await agent('fix')`,
  );
  expect(endless).toMatchObject({ isOpenEnded: true, phases: [{ count: '0 or more' }] });
  expect(endless.phases[0]?.usdEach?.low).toBeGreaterThan(0);
});

test('a rehearsal reads nothing that the rules would ask about, and asks nobody', async () => {
  const world = await createWorld({ files: { '.env': 'KEY=hunter2' } });
  const { warnings } = await forecastOf(world, `${META}throw new Error(await fanout.read('.env'))`);
  expect(warnings).toEqual([expect.stringContaining('denied')]);
});

test('the forecast lists declared rules, and those that its commands still lack', async () => {
  const world = await createWorld();
  const body = "await agent('a', { check: 'npx mocha a' }); await fanout.shell('npm test'); await fanout.shell('ls')";
  const { permissions, warnings } = await forecastOf(world, declaring(['Bash(npx mocha *)', 'Bash(']) + body);
  expect(permissions).toEqual(['Bash(npx mocha *)', expect.stringMatching(/^Bash\(npm test/)]);
  expect(warnings).toEqual([expect.stringContaining('Ignored "Bash("')]);
});

test.each([
  ['Edit(./src/**)', { allow: ['Edit(./src/a/**)'] }, { allow: ['Edit(./**)'] }],
  ['Edit(./src/**/*.ts)', { allow: ['Workflow'] }, { mode: 'acceptEdits' }],
  ['Bash(npx mocha *)', { allow: ['Bash(npx mocha a)'] }, { allow: ['Bash(npx mocha:*)'] }],
  ['WebFetch(domain:example.com)', {}, { allow: ['WebFetch'] }],
])('where nobody can be asked, %s is refused before any spend unless it is covered', async (rule, narrow, wide) => {
  const script = `${declaring([rule, 'Read(./src/**)'])}return 1`;
  const world = await createWorld({ host: 'terminal', flags: narrow });
  await expect(world.start(script)).rejects.toThrow(`To grant them, add: --allow '${rule}'`);
  world.engine = world.open({ flags: wide });
  expect((await world.run(script)).result).toBe(1);
});

test.each([
  ["await agent('a', { agentType: 'Explore' })", true],
  ["await agent('a', { disallowedTools: ['Write', 'Edit', 'Bash'] })", true],
  ["await agent('a', { disallowedTools: ['Write', 'Edit'] })", false],
  ["await agent('a', { agentType: 'Explore', check: 'make' })", false],
  ["await fanout.shell('make')", false],
  ["throw new Error('Stopped before its agents')", false],
])('whether `%s` only reads is %s', async (body, onlyReads) => {
  expect(await forecastOf(await createWorld(), META + body)).toMatchObject({ onlyReads });
});

test('two dozen small agents are no large workflow, and 26 are', async () => {
  const world = await createWorld();
  const of = (count: number) =>
    forecastOf(world, `${META}await parallel(Array.from({ length: ${count} }, (_, n) => () => agent('a' + n)))`);
  expect([(await of(24)).large, (await of(26)).large]).toEqual([false, true]);
});
