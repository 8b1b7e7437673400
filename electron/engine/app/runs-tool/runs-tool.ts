import { settingsScope } from '../../permissions/settings-scope.ts';
import { Problem } from '../../../../shared/problem.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { RUNS_TOOL, type RunsToolInput } from '../../../../shared/protocol/runs-tool.ts';
import { nearNames } from '../../../../shared/near-names.ts';
import type { RunsCaller } from '../../chat/ports.ts';
import { runReportText } from '../../chat/run-summary.ts';
import { matchesTool, parseRule } from '../../permissions/rules/rule.ts';
import type { ToolResult } from '../../tools/contract.ts';
import { parseInput, refuseUnknownFields, specOf, unquoteInput } from '../../tools/tool.ts';
import { isRecord } from '../../../../shared/json.ts';
import type { Session } from '../session.ts';
import { LaunchDenial } from './approval.ts';
import { answers, changes, list, result, transcript } from './reading.ts';
import { halt, note, retry } from './steering.ts';

const PAGE_CHARS = 25_000;

/** One call, on a run of the caller's project. */
export interface RunsCall {
  session: Session;
  caller: RunsCaller;
  run: RunRow;
  input: RunsToolInput;
}

const ACTIONS: Record<Exclude<RunsToolInput['action'], 'list'>, (call: RunsCall) => string | Promise<string>> = {
  status: ({ session, run }) => runReportText(session.runs, run.id),
  result,
  answers,
  transcript,
  changes,
  pause: halt,
  stop: halt,
  note,
  retry,
};

export async function callRunsTool(session: Session, raw: unknown, caller: RunsCaller): Promise<ToolResult> {
  try {
    const input = parse(raw);
    const { root, config } = caller.project;
    const denying = config.settings().deny.find((rule) => matchesTool(parseRule(rule), RUNS_TOOL.name));
    if (denying) throw new Problem('denied', `The rule ${denying.text} denies this.`);
    const text =
      input.action === 'list'
        ? list(session, root)
        : await ACTIONS[input.action]({ session, caller, input, run: findRun(session, root, input.runId) });
    return { content: page(text, Math.floor(input.offset ?? 0)), isError: false };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return {
      content: error.message,
      isError: true,
      ...(error instanceof LaunchDenial && { deniedRules: error.rules }),
    };
  }
}

/** The caller of a client that has no conversation. It has the mode and rules of the client's session. */
export function clientCaller(session: Session): RunsCaller {
  const project = session.project();
  return {
    project,
    signal: session.closing.signal,
    scope: { ...settingsScope(project.root, RUNS_TOOL.name), mode: () => project.config.settings().mode },
  };
}

function parse(raw: unknown): RunsToolInput {
  const spec = specOf(RUNS_TOOL.name, '', RUNS_TOOL.input);
  // Some models fill in every field, with `null` or an empty string for those that they don't mean.
  const meant = isRecord(raw)
    ? Object.fromEntries(Object.entries(raw).filter(([, value]) => value !== null && value !== ''))
    : raw;
  refuseUnknownFields(spec, meant);
  return parseInput(spec.name, RUNS_TOOL.input, unquoteInput(spec, meant));
}

function findRun({ runs }: Session, root: string, runId = ''): RunRow {
  const run = runs.exists(runId) ? runs.row(runId) : undefined;
  if (run?.project === root) return run;
  const names = runs.search(root, {}).map(({ id, name }) => `${id} (${name})`);
  const fault = runId === '' ? 'Give a runId.' : `This project has no run ${runId.slice(0, 80)}.`;
  throw new Problem('no-run', `${fault} ${nearNames(runId, names)}`.trim());
}

function page(text: string, start: number): string {
  if (start === 0 && text.length <= PAGE_CHARS) return text;
  if (start >= text.length) return `[There are only ${text.length} characters.]`;
  // A page never ends between the two halves of a character.
  const end = start + PAGE_CHARS + ((text.codePointAt(start + PAGE_CHARS - 1) ?? 0) > 0xffff ? 1 : 0);
  const next = end < text.length ? `Go on with offset ${end}.` : 'This is the end.';
  return `${text.slice(start, end).toWellFormed()}\n[Of ${text.length} characters. ${next}]`;
}
