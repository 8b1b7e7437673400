import { argsToJson } from '../../electron/engine/script/args.ts';
import type { Delivery, ParsedScript, SandboxOptions, ScriptNote } from '../../electron/engine/script/contract.ts';
import type { AgentRequest } from '../../electron/engine/script/sandbox/requests/agent.ts';
import type { ScriptRequest } from '../../electron/engine/script/sandbox/requests/kinds.ts';
import type { StepInput } from '../../electron/engine/script/sandbox/requests/step-input.ts';
import { systemClock } from '../../electron/engine/system/clock.ts';
import { parseScript, scriptErrorText } from '../../electron/engine/script/parse/parse.ts';
import { openSandbox } from '../../electron/engine/script/sandbox/sandbox.ts';
import { checkAnswer } from '../../electron/engine/script/schema/schema.ts';
import { messageOf } from '../../shared/problem.ts';

export type { AgentRequest };

export interface PlayOptions extends Partial<Omit<SandboxOptions, 'script'>> {
  args?: unknown;
  /** An agent's answer; a throw becomes its error. By default, the prompt in angle brackets. */
  answer?: (request: AgentRequest) => unknown;
  /** A step's value; a throw becomes its error. */
  step?: (input: StepInput) => unknown;
  /** Which waiting request ends next. By default, the oldest. */
  next?(waiting: ScriptRequest[]): number;
}

export const META = "export const meta = { name: 'test', description: 'A test' };\n";

export function parsed(source: string): ParsedScript {
  const result = parseScript(source);
  if (!result.ok) throw new Error(scriptErrorText(result.error));
  return result.script;
}

/** Runs a script in the real sandbox, with a function in place of the agents. Each answer costs 100 output tokens. */
export async function playScript(source: string, options: PlayOptions = {}) {
  const sandbox = openSandbox({
    script: parsed(source),
    argsJson: argsToJson(options.args),
    budgetTokens: null,
    maxAgents: 1000,
    clock: systemClock,
    loadWorkflow() {
      throw new Error('No workflow is saved.');
    },
    ...options,
  });
  const agents: AgentRequest[] = [];
  const notes: ScriptNote[] = [];
  let waiting: ScriptRequest[] = [];
  try {
    for (let tick = await sandbox.start(); ;) {
      notes.push(...tick.notes);
      agents.push(...tick.requests.filter((request) => request.kind === 'agent'));
      waiting = [...waiting, ...tick.requests].filter(({ id }) => !tick.cancelled.includes(id));
      if (tick.ending) {
        const { ending } = tick;
        const result = ending.status === 'returned' && ending.json ? JSON.parse(ending.json) : undefined;
        const logs = notes.flatMap((note) => (note.kind === 'log' ? [note.text] : []));
        const swallowed = notes.filter((note) => note.kind === 'swallowed');
        return { result, error: ending.status === 'failed' ? ending.error : undefined, agents, notes, logs, swallowed };
      }
      const [request] = waiting.splice(options.next?.(waiting) ?? 0, 1);
      if (!request) throw new Error('The script neither ended nor waits on anything.');
      tick = await sandbox.deliver(deliveryFor(request, options));
    }
  } finally {
    await sandbox.close();
  }
}

function deliveryFor(request: ScriptRequest, { answer = ({ prompt }) => `<${prompt}>`, step }: PlayOptions): Delivery {
  const { id } = request;
  if (request.kind !== 'agent' && request.kind !== 'step') return { id };
  let value: unknown;
  try {
    if (request.kind === 'step') return { id, json: JSON.stringify(step?.(request.input) ?? null) };
    value = answer(request);
  } catch (error) {
    return { id, error: messageOf(error) };
  }
  const { schema } = request.options;
  const faults = schema && value !== null ? checkAnswer(schema, value) : [];
  if (faults.length > 0) throw new Error(`The test's answer misses the schema: ${faults.join(' ')}`);
  return { id, json: JSON.stringify(value), outputTokens: 100 };
}
