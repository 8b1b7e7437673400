import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { checked } from '../../../../shared/checked.ts';
import { Problem } from '../../../../shared/problem.ts';
import { bundledGrants } from '../../config/workflows/bundled.ts';
import type { LaunchPlan } from '../../runs/contract.ts';
import type { Conversation } from '../conversation.ts';
import type { ChatPorts } from '../ports.ts';
import { fileSource, inlineSource, savedSource, type Source } from './launch-plan.ts';

/** Some models fill in every field, with `null` or an empty string for those that they don't mean. */
const optionalText = z
  .string()
  .nullish()
  .transform((text) => text || undefined);

const WorkflowInput = z.object({
  script: optionalText,
  name: optionalText,
  scriptPath: optionalText,
  args: z.unknown().optional(),
  resumeFromRunId: optionalText,
});
export type WorkflowInput = z.infer<typeof WorkflowInput>;

/** Whoever calls the Workflow tool: a conversation, or a client that has none. */
type Asker = Pick<Conversation, 'project' | 'scope' | 'denials'> & { context: Pick<ChatPorts, 'places' | 'runs'> };

export const parseWorkflowInput = (raw: unknown): WorkflowInput => checked(WorkflowInput, raw, 'the input');

/** The script that a call asks for, and the plan of the run that it relaunches. */
export async function scriptNamed(input: WorkflowInput, useId: string, asker: Asker, signal: AbortSignal) {
  const from = input.resumeFromRunId;
  const earlier = from === undefined ? undefined : earlierPlan(asker, from);
  const source =
    (await namedSource(input, useId, asker, signal)) ?? (from && earlier && earlierSource(asker, from, earlier));
  if (!source) throw new Problem('bad-input', 'Give one of script, name or scriptPath.');
  const { script } = source;
  if (script.hash !== earlier?.script.hash && bundledGrants(asker.context.places, script.hash).length > 0) {
    throw new Problem(
      'user-only',
      `Only the user starts ${script.meta.name}. Suggest that they type /${script.meta.name}.`,
    );
  }
  return { source, earlier };
}

/** The choices that a relaunch takes from the run's last plan. */
export function keptFrom(earlier: LaunchPlan, source: Source) {
  const { capUsd, phaseModels, budgetTokens } = earlier;
  const chosen = earlier.modelChosen && { model: earlier.model, modelChosen: true };
  return { ...chosen, capUsd, phaseModels, budgetTokens, plugin: source.plugin ?? earlier.plugin };
}

async function namedSource(
  input: WorkflowInput,
  id: string,
  asker: Asker,
  signal: AbortSignal,
): Promise<Source | undefined> {
  const { config, permissions, root } = asker.project;
  if (input.scriptPath === undefined) {
    if (input.name !== undefined && input.script === undefined) return savedSource(config, input.name);
    return input.script === undefined ? undefined : inlineSource(input.script);
  }
  const fileOf = (read: Record<string, unknown>) => path.resolve(root, String(read.file_path));
  const describe = async (read: Record<string, unknown>) =>
    ({ kind: 'path', target: fileOf(read), text: fileOf(read) }) as const;
  const use = { id, tool: 'Read', input: { file_path: path.resolve(root, input.scriptPath) }, describe };
  const verdict = await permissions.check(use, { ...asker.scope(), workspace: root }, { signal });
  if (verdict.allowed) return fileSource(fileOf(verdict.input));
  if (verdict.rule !== undefined) asker.denials.push({ label: 'Conversation', rule: verdict.rule });
  throw new Problem('denied', verdict.message);
}

function earlierPlan({ context, project }: Asker, runId: string): LaunchPlan {
  const nothing = (cause?: unknown) =>
    new Problem('not-found', `There is nothing to resume: this project has no run ${runId}.`, { cause });
  let plan: LaunchPlan;
  try {
    plan = context.runs.plan(runId);
  } catch (error) {
    throw error instanceof Problem ? nothing(error) : error;
  }
  if (plan.project !== project.root) throw nothing();
  if (context.runs.row(runId).status === 'running') {
    throw new Problem('running', `Run ${runId} is still running. Wait for it, or ask the user to pause or stop it.`);
  }
  return plan;
}

/** The run's editable copy of its script, where that still exists. */
function earlierSource({ context, project }: Asker, runId: string, earlier: LaunchPlan): Source {
  const file = path.join(context.runs.filesDir(project.root), runId, 'script.js');
  return fs.existsSync(file) ? fileSource(file) : { script: earlier.script, file: null };
}
