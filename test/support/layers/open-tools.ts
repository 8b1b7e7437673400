import { openProjectConfig } from '../../../electron/engine/config/project-config.ts';
import type { Settings } from '../../../electron/engine/config/settings/settings-shape.ts';
import { createModels } from '../../../electron/engine/models/models.ts';
import { createApprovals } from '../../../electron/engine/permissions/approvals/approvals.ts';
import type { Scope } from '../../../electron/engine/permissions/contract.ts';
import { createPermissions } from '../../../electron/engine/permissions/permissions.ts';
import { openDatabase } from '../../../electron/engine/store/database.ts';
import { createRunGrantStore } from '../../../electron/engine/store/grants.ts';
import { systemClock } from '../../../electron/engine/system/clock.ts';
import { createChanges } from '../../../electron/engine/tools/changes/changes.ts';
import type { CallContext, ToolSessionOptions } from '../../../electron/engine/tools/contract.ts';
import { createToolbox } from '../../../electron/engine/tools/toolbox.ts';
import { createTempProject, type Files } from '../temp-project.ts';

export const RUN = 'run-1';
export const KEY = 'dummy-key-for-tool-tests';

export interface ToolsOptions {
  files?: Files;
  allow?: string[];
  deny?: string[];
  settings?: Partial<Settings>;
  /** The project's folder within the repository. */
  below?: string;
  interactive?: boolean;
}

export type ToolsFixture = ReturnType<typeof openTools>;

/** Real tools under real permissions, in a throw-away project. Every host name resolves to this machine. */
export function openTools({ files = {}, allow = [], deny = [], below = '', ...options }: ToolsOptions = {}) {
  const temp = createTempProject(files, below);
  const { project: root, places } = temp;
  const env = { PATH: process.env.PATH, HOME: temp.userHome, ANTHROPIC_API_KEY: KEY };
  temp.write(`${temp.userHome}/.gitconfig`, '[user]\nname = Test\nemail = test@example.test\n');

  const rules = (texts: string[]) => texts.map((text) => ({ text, root }));
  const setup = openProjectConfig({ root: null, places, env, flags: {} });
  const defaults = setup.settings();
  const mode = 'bypassPermissions' as const;
  const current = { ...defaults, mode, sandboxHosts: [], allow: rules(allow), deny: rules(deny), ...options.settings };
  const settings = () => current;
  const db = openDatabase(places.home);
  const publish = () => undefined;
  const models = createModels({ db, places, env: {}, flags: {}, settingsFor: settings, publish });
  const approvals = createApprovals({
    clock: systemClock,
    publish,
    runGrants: createRunGrantStore(db),
  });
  const canAsk = () => options.interactive ?? false;
  const permissions = createPermissions({ root, db, places, env, settings, approvals, models, canAsk });
  const resolver = async () => [{ address: '127.0.0.1', family: 4 }];
  const noSearch = {
    search: models.search,
    clock: systemClock,
    keyring: models.keyring,
    secrets: () => [KEY],
    hasSearch: () => false,
  };
  const toolbox = createToolbox({ root, db, places, env, settings, permissions, setup, models: noSearch, resolver });

  async function agent(
    agentId = 1,
    more: Partial<Omit<ToolSessionOptions, 'scope'>> & { scope?: Partial<Scope> } = {},
  ) {
    const session = await toolbox.open({
      model: { account: 'test', id: 'test', contextTokens: 200_000, outside: false },
      tools: null,
      disallowedTools: [],
      ...more,
      scope: {
        requester: { label: `agent ${agentId}`, runId: RUN, agentId },
        mode: () => current.mode,
        runRules: [],
        extraDirs: () => [],
        userRequest: () => '',
        payer: { project: root },
        ...more.scope,
      },
    });
    const call = (name: string, input: unknown, context: Partial<CallContext> = {}) =>
      session.call({ id: 'use', name, input }, { signal: new AbortController().signal, ...context });
    /** The text of a call that must succeed, or must fail. */
    const expecting = (isError: boolean) => async (name: string, input: unknown) => {
      const result = await call(name, input);
      if (result.isError !== isError) throw new Error(`${name} ${isError ? 'worked' : 'failed'}: ${result.content}`);
      return result.content;
    };
    return {
      session,
      call,
      ok: expecting(false),
      fails: expecting(true),
      names: session.specs.map(({ name }) => name),
    };
  }

  async function close(): Promise<void> {
    await toolbox.close();
    db.close();
    temp.remove();
  }
  return { ...temp, env, root, db, toolbox, approvals, changes: createChanges({ db, places, env }), agent, close };
}
