import { Problem } from '../../../shared/problem.ts';
import type { Handlers } from '../../../shared/protocol/commands.ts';
import type { Snapshot } from '../../../shared/protocol/events.ts';
import { testOutsideAgent } from '../agents/outside/outside-agent.ts';
import { recentProjects } from '../config/recent-projects.ts';
import { FORECAST_THREADS } from '../runs/forecast/plays.ts';
import { warmSandbox } from '../script/sandbox/sandbox.ts';
import { createGrantStore } from '../store/grants.ts';
import { automationHandlers } from './automation-handlers.ts';
import { changeHandlers } from './change-handlers.ts';
import { deleteConversation } from './deletion.ts';
import { machineHandlers } from './machine-handlers.ts';
import { configHandlers, projectHandlers } from './project-handlers.ts';
import { runHandlers } from './run-handlers.ts';
import { clientCaller, callRunsTool } from './runs-tool/runs-tool.ts';
import type { Services } from './services.ts';
import type { Session } from './session.ts';
import { PROVIDERS } from '../../../shared/providers.ts';
import { mediaHandlers } from './media-handlers.ts';
import { mcpHandlers } from './mcp-handlers.ts';

/** What each command does, for one session. The compiler checks that none is missing. */
export function createHandlers(session: Session): Handlers {
  const { db, env, models, approvals } = session.services;
  const { accounts } = models;
  const grants = () => createGrantStore(db, session.project().root);
  return {
    ...automationHandlers(session),
    ...changeHandlers(session),
    ...chatHandlers(session),
    ...configHandlers(session),
    ...machineHandlers(session),
    ...mcpHandlers(session),
    ...mediaHandlers(session),
    ...projectHandlers(session),
    ...runHandlers(session),
    'run.callTool': ({ input }) => callRunsTool(session, input, clientCaller(session)),
    'app.snapshot': () => snapshotOf(session),
    'app.invoke': (input) => session.channel.publish(input.action, () => ({ type: 'action.invoked', ...input })),
    'account.save': (form) => accounts.save(form),
    async 'account.test'(form) {
      const isOutside = PROVIDERS[form.account.provider].isOutsideAgent;
      const result = await (isOutside
        ? testOutsideAgent(form.account, env, models.secrets(), models.clock)
        : accounts.test(form));
      await accounts.noteTest(form, result.ok);
      return result;
    },
    'account.choose': ({ name }) => accounts.choose(name),
    'account.remove': ({ name }) => accounts.remove(name),
    'approval.answer': (input) => approvals.answer(input),
    'grant.list': () => grants().list(),
    'grant.revoke': ({ id }) => grants().revoke(id),
  };
}

function chatHandlers(session: Session) {
  const { chat } = session;
  return {
    'text.keep': ({ key, text }) => chat.keptTexts.keep(key, text),
    'conversation.create': ({ reuse }) => chat.create(session.project().root, reuse),
    'conversation.open': ({ conversationId, before }) => chat.open(conversationId, before),
    'conversation.send'({ conversationId, text, keyword }) {
      // The reply may hold a script, whose launch card would otherwise wait for these threads to start.
      if (session.isWindow && session.services.options.ownsProcess) warmSandbox(FORECAST_THREADS);
      return chat.send(conversationId, text, keyword);
    },
    'conversation.retry': ({ conversationId }) => chat.retry(conversationId),
    'conversation.interrupt': ({ conversationId }) => chat.interrupt(conversationId),
    'conversation.configure'({ conversationId, ...change }) {
      chat.conversation(conversationId).configure(change);
      session.services.approvals.recheck();
    },
    'conversation.rename': ({ conversationId, title }) => chat.conversation(conversationId).rename(title),
    'conversation.search': ({ text }) => chat.search(session.project().root, text),
    'conversation.delete': ({ conversationId }) => deleteConversation(session, conversationId),
    'launch.start': ({ conversationId, ...launch }) => chat.launch(conversationId, launch),
    'launch.revise': ({ launchId, ...change }) => chat.cards.get(launchId).revise(change),
    'launch.edit': ({ launchId }) => chat.cards.get(launchId).edit(),
    'launch.answer': (answer) => chat.cards.get(answer.launchId).answer(answer),
  } satisfies Partial<Handlers>;
}

function snapshotOf(session: Session): Snapshot {
  const { root, roots, runs, chat, channel } = session;
  const { places, models, approvals, feed } = session.services;
  feed.flush();
  const live = runs.live().filter(({ project }) => roots.has(project));
  const listed = [...(root === null ? [] : [...runs.search(root, {}), ...runs.asking(root)]), ...live];
  return {
    seq: channel.seq(),
    host: session.options.host,
    project: session.view(),
    recentProjects: recentProjects(places),
    accounts: usableAccounts(models),
    conversations: root === null ? [] : chat.list(root),
    runs: [...new Map(listed.map((run) => [run.id, run])).values()],
    launches: chat.launches(),
    approvals: session.ownApprovals(approvals.list()),
    day: models.dayView(),
    keptTexts: chat.keptTexts.all(),
  };
}

/** A damaged file must not keep the window from opening. Using or saving an account names the damage. */
function usableAccounts({ accounts }: Services['models']): Snapshot['accounts'] {
  try {
    return accounts.list();
  } catch (error) {
    if (error instanceof Problem) return [];
    throw error;
  }
}
