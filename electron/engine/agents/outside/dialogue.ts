import { isDeepStrictEqual } from 'node:util';
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { Problem } from '../../../../shared/problem.ts';
import type { Env } from '../../config/places.ts';
import type { Settings } from '../../config/settings/settings-shape.ts';
import type { ResolvedModel } from '../../models/contract.ts';
import type { Models } from '../../models/models.ts';
import type { OutsideSpending } from '../../models/pricing/outside-spending.ts';
import { childEnv } from '../../permissions/secrets/child-env.ts';
import type { Permissions, Scope } from '../../permissions/contract.ts';
import { usesOf } from './calls.ts';
import { type OutsideSession, withOutsideSession } from './connection.ts';
import { maskingFor } from './masking.ts';
import { Progress, type ProgressListener } from './progress.ts';

export interface DialoguePorts {
  root: string;
  env: Env;
  models: Pick<Models, 'clock' | 'accounts' | 'openSpending' | 'ledger' | 'secrets'>;
  permissions: Permissions;
  settings: () => Settings;
}

export interface Dialogue extends ProgressListener {
  model: ResolvedModel;
  scope: Scope;
  signal: AbortSignal;
  /** The session to go on in, and what it has cost. */
  earlier?: { id: string; costUsd: number };
  onAsk?(wants: string | null): void;
  onDenial?(rule: string): void;
}

const UNFINISHED = {
  refusal: 'The agent refused the task. Reword it, or use another model.',
  max_tokens: 'The agent reached its output limit before it had an answer. Narrow the task.',
  max_turn_requests: 'The agent reached its turn limit before it had an answer. Narrow the task.',
};

type Talk<Value> = (
  ask: (text: string) => Promise<string>,
  session: Omit<OutsideSession, 'prompt'> & { costUsd: () => number },
) => Promise<Value>;

/** Runs `talk` with the account's agent, under our rules and caps. Its `ask` gives the agent's last message. */
export async function runDialogue<Value>(ports: DialoguePorts, dialogue: Dialogue, talk: Talk<Value>): Promise<Value> {
  const spending = await ports.models.openSpending({ payer: dialogue.scope.payer, signal: dialogue.signal });
  return converse(ports, dialogue, spending, talk).finally(spending.close);
}

async function converse<Value>(
  ports: DialoguePorts,
  dialogue: Dialogue,
  spending: OutsideSpending,
  talk: Talk<Value>,
): Promise<Value> {
  const { permissions } = ports;
  const [settingsError] = ports.settings().errors;
  if (settingsError) throw new Problem('outside-start', `Mend this settings file first: ${settingsError}`);
  const over = new AbortController();
  const signal = AbortSignal.any([dialogue.signal, over.signal]);
  const mask = await maskingFor(ports, dialogue.scope);
  const progress = new Progress(dialogue, spending.charge, mask);
  let wasDenied = false;

  async function permit(request: ToolCallUpdate): Promise<boolean> {
    const isAllowed = await mayRun(progress.noteCall({ ...request, status: 'pending' }), permissions, {
      ...dialogue,
      signal,
    });
    wasDenied ||= !isAllowed;
    return isAllowed;
  }

  // Called from the connection, which would log a failed write to the store and carry on.
  const onUpdate = (update: SessionUpdate) => {
    try {
      if (!signal.aborted) progress.update(update);
      // A tool's result leads to another request, whereas the last report of a turn may be followed by none.
      if (update.sessionUpdate.startsWith('tool_call')) spending.beforeStep();
    } catch (error) {
      over.abort(error);
    }
  };
  async function ask(session: OutsideSession, text: string): Promise<string> {
    wasDenied = false;
    spending.beforeStep();
    const stop = await session.prompt(text);
    const message = progress.endTurn();
    // Some agents end their turn at a denial. They are asked again for their answer.
    if (stop === 'end_turn' || (stop === 'cancelled' && wasDenied)) return message;
    throw new Problem('outside-failed', stop === 'cancelled' ? 'The agent cancelled its own turn.' : UNFINISHED[stop]);
  }
  try {
    return await withOutsideSession({ ...launchOf(ports, dialogue), signal, onUpdate, permit }, (session) => {
      if (session.wasLoaded) progress.usage.startFrom(dialogue.earlier?.costUsd ?? 0);
      return talk((text) => ask(session, text), { ...session, costUsd: progress.usage.totalUsd });
    });
  } catch (error) {
    // A failure quotes the agent's last words.
    if (error instanceof Problem) error.message = mask.whole(error.message);
    throw error;
  } finally {
    over.abort();
    progress.endTurn();
  }
}

function launchOf({ models, env, settings }: DialoguePorts, { model, scope, earlier }: Dialogue) {
  return {
    clock: models.clock,
    command: models.accounts.get(model.account).command ?? [],
    cwd: scope.workspace,
    env: childEnv(env, settings(), models.secrets()),
    modelId: model.id,
    sessionId: earlier?.id,
  };
}

async function mayRun(call: ToolCallUpdate, permissions: Permissions, dialogue: Dialogue): Promise<boolean> {
  const { scope, signal } = dialogue;
  for (const use of usesOf(call, scope.workspace)) {
    const verdict = await permissions.check(use, scope, { signal, onAsk: (wants) => dialogue.onAsk?.(wants) });
    if (verdict.allowed && isDeepStrictEqual(verdict.input, use.input)) continue;
    const why = verdict.allowed
      ? "A hook changed this call, and an outside agent can't be given the change."
      : verdict.message;
    dialogue.onEntry?.({ kind: 'note', text: why });
    if (!verdict.allowed && verdict.rule) dialogue.onDenial?.(verdict.rule);
    return false;
  }
  return true;
}
