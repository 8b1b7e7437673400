import type { ServerContext, Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { Problem } from '../../../shared/problem.ts';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { RUNS_TOOL } from '../../../shared/protocol/runs-tool.ts';
import type { Client } from '../library/contract.ts';
import { checked } from '../../../shared/checked.ts';
import { waitForRun } from './wait.ts';

const WORKFLOW = 'Workflow';
/** Well within the minute that MCP clients give a call by default. */
const LAUNCH_WAIT_SECONDS = 25;

const WORKFLOW_DESCRIPTION = [
  'Runs a JavaScript workflow over many agents, for a job too big for one conversation. It spends money, up to a cap.',
  'First call it with guide: true, which lists the saved workflows and explains how to write a script. Then give one of name, script or scriptPath.',
  'It gives the result if the run ends within waitSeconds. Otherwise the run goes on in the background: follow it with Runs.',
  'resumeFromRunId goes on with a run that was interrupted, paused or stopped, without paying again for finished agents.',
].join('\n');

const waitSeconds = (description: string) => z.number().min(0).max(3600).nullish().describe(description);

// What this host adds to each tool's parameters. The engine reads the others.
const WorkflowExtras = z.looseObject({
  guide: z.boolean().nullish().describe('Gives the guide, and starts nothing.'),
  waitSeconds: waitSeconds(`How long to wait for the result. The default is ${LAUNCH_WAIT_SECONDS}.`),
});
const RunsExtras = z.looseObject({
  waitSeconds: waitSeconds('For status or result: first wait up to this long for the run to end. Try 45.'),
});

const Properties = z.object({ properties: z.record(z.string(), z.json()) });
const propertiesOf = (schema: unknown) => Properties.parse(schema).properties;

export async function listTools({ call }: Client): Promise<Tool[]> {
  const workflow = (await call('workflow.describeTool', {})).inputSchema;
  const runs = z.toJSONSchema(RUNS_TOOL.input.extend(RunsExtras.shape));
  const properties = { ...propertiesOf(workflow), ...propertiesOf(z.toJSONSchema(WorkflowExtras)) };
  return [
    { name: WORKFLOW, description: WORKFLOW_DESCRIPTION, inputSchema: { type: 'object', properties } },
    {
      name: RUNS_TOOL.name,
      description: RUNS_TOOL.description,
      inputSchema: { type: 'object', properties: propertiesOf(runs), required: runs.required },
    },
  ];
}

interface Answer {
  content: string;
  isError: boolean;
}

type Use = (client: Client, raw: unknown, context: ServerContext) => Promise<Answer>;

function nextStep({ id, status, pause }: RunRow): string {
  if (status === 'running')
    return `Run ${id} goes on in the background. To wait for it, call Runs with the action status and waitSeconds.`;
  if (pause?.kind === 'question')
    return `Only the user can answer, in Fanout's pane or with: fanout resume ${id} --answer TEXT`;
  return `To go on with it, call Workflow with resumeFromRunId ${id}.`;
}

/** A run's status, and then its result or what to do next. */
async function outcomeOf({ call }: Client, run: RunRow): Promise<Answer> {
  const ask = async (action: string) => (await call('run.callTool', { input: { action, runId: run.id } })).content;
  const next =
    run.status === 'completed'
      ? `Result (Runs with the action result gives any further pages):\n${await ask('result')}`
      : nextStep(run);
  return { content: `${await ask('status')}\n${next}`, isError: run.status === 'failed' };
}

const useWorkflow: Use = async (client, raw, context) => {
  const { guide, waitSeconds: seconds, ...input } = checked(WorkflowExtras, raw, 'the input');
  if (guide) return { content: (await client.call('workflow.describeTool', {})).guide, isError: false };
  const { runId } = await client.call('workflow.callTool', { input });
  return outcomeOf(client, await waitForRun(client, runId, seconds ?? LAUNCH_WAIT_SECONDS, context));
};

const useRuns: Use = async (client, raw, context) => {
  const { waitSeconds: seconds, ...input } = checked(RunsExtras, raw, 'the input');
  const { action, runId } = input;
  if (seconds && (action === 'status' || action === 'result')) {
    // The tool itself refuses another project's run, of which not even the progress may be shown.
    const status = await client.call('run.callTool', { input: { action: 'status', runId } });
    if (status.isError) return status;
    await waitForRun(client, String(runId), seconds, context);
  }
  return client.call('run.callTool', { input });
};

export const TOOLS = new Map([
  [WORKFLOW, useWorkflow],
  [RUNS_TOOL.name, useRuns],
]);

/** A refusal is a result, so that the model can act on it. */
export function asAnswer(error: unknown): Answer {
  if (error instanceof Problem) return { content: error.message, isError: true };
  throw error;
}
