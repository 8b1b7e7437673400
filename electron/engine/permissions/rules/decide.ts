import { namesOf } from '../../system/paths.ts';
import type { ToolUse } from '../contract.ts';
import type { HookOutcome } from '../hooks/hooks.ts';
import { type Hazards, type Objection, objectionTo, permitsCommand, restriction } from './judge.ts';
import { isReadOnly, type Need } from './need.ts';
import type { Policy } from './policy.ts';
import { exactCommandRule, matchesHost, matchesSkill, matchesTool, spellsOut } from './rule.ts';

export interface JudgedCall extends Pick<ToolUse, 'tool' | 'input' | 'sandbox'> {
  needs: Need[];
  hazards: Hazards;
  hook: HookOutcome;
}

export type Decision =
  | { kind: 'allow' }
  | { kind: 'deny'; why: string }
  /** `why` is set where no rule could cover the call, and then only the user may allow it. */
  | { kind: 'ask'; rules: string[]; why?: string };

export function brokenSettings({ settings }: Policy): string | undefined {
  const [error] = settings.errors;
  return error && `Nothing runs until this is mended: ${error}`;
}

/** The order is hooks, deny, ask, mode, allow. */
export function decide(call: JudgedCall, policy: Policy): Decision {
  const objections = [
    restriction((list) => policy.rules(list).find((rule) => matchesTool(rule, call.tool) || matchesSkill(rule, call))),
    ...call.needs.map((need) => objectionTo(need, policy, call.hazards)),
  ];
  const why = (kind: Objection['kind']) =>
    objections.flatMap((each) => (each?.kind === kind && 'why' in each ? [each.why] : []))[0];

  const denied = brokenSettings(policy) ?? why('denied') ?? beyondScope(call, policy);
  if (denied) return { kind: 'deny', why: denied };
  const escape = call.sandbox === 'escape' ? 'This would run outside the sandbox.' : undefined;
  const mustAsk = why('mustAsk') ?? escape ?? (call.hook.decision === 'ask' ? call.hook.why : undefined);
  if (mustAsk) return { kind: 'ask', rules: [], why: mustAsk };
  if (policy.mode === 'bypassPermissions' || call.hook.decision === 'allow') return { kind: 'allow' };
  const uncovered = why('uncovered');
  if (uncovered) return { kind: 'ask', rules: [], why: uncovered };

  const wanted = objections.flatMap((each) => (each?.kind === 'unpermitted' ? [each.rules] : []));
  if (wanted.length === 0) return { kind: 'allow' };
  const line = commandLineOf(call);
  if (line === undefined) return { kind: 'ask', rules: [...new Set(wanted.flat())] };
  if (policy.rules('allow').some((rule) => spellsOut(rule, line))) return { kind: 'allow' };
  return {
    kind: 'ask',
    rules: wanted.some((rules) => rules.length === 0) ? [exactCommandRule(line)] : [...new Set(wanted.flat())],
  };
}

export function commandLineOf({ tool, input }: JudgedCall): string | undefined {
  return tool === 'Bash' && typeof input.command === 'string' ? input.command : undefined;
}

function beyondScope(call: JudgedCall, policy: Policy): string | undefined {
  const { scope, mode } = policy;
  if ((scope.readOnly || mode === 'plan') && !call.needs.every(isReadOnly)) {
    return `${scope.readOnly ? 'This agent' : 'Plan mode'} is read-only: read, search and report, without changing anything.`;
  }
  return call.tool === 'Bash' ? beyondBashClamp(call, policy) : beyondToolClamp(call, policy);
}

function beyondBashClamp(call: JudgedCall, policy: Policy): string | undefined {
  const { bashClamp } = policy.scope;
  if (!bashClamp) return undefined;
  const clamp = policy.parse(bashClamp);
  if (clamp.some((rule) => spellsOut(rule, commandLineOf(call) ?? ''))) return undefined;
  const limit = `This agent's shell may run only: ${bashClamp.join(', ') || 'nothing'}`;
  const written = call.needs.filter((need) => 'implied' in need && !need.implied);
  const isOutside = (need: Need) =>
    need.kind === 'command'
      ? !permitsCommand(clamp, need)
      : need.kind === 'unknown' && (need.of === 'command' || need.of === 'syntax');
  if (written.some(isOutside)) return `${limit}.`;
  // A redirect would let a permitted command overwrite any file, as in `ls > src/main.ts`.
  const redirects = written.some((need) => (need.kind === 'unknown' ? need.of : need.kind) === 'edit');
  const isOpen = clamp.some(({ tool, pattern }) => tool === 'Bash' && pattern === null);
  return redirects && !isOpen ? `${limit}, with no redirect to a file.` : undefined;
}

function beyondToolClamp({ tool, needs }: JudgedCall, policy: Policy): string | undefined {
  const clamp = policy.parse(policy.scope.toolClamp).filter((rule) => rule.tool === tool);
  if (clamp.length === 0) return undefined;
  const isWithin = (need: Need) => {
    if (need.kind === 'fetch') return clamp.some((rule) => matchesHost(rule, need.host));
    if (!('path' in need)) return true;
    const { written, real } = namesOf(need.path);
    return [written, real].every((name) => clamp.some((rule) => policy.permitsFile(rule, name)));
  };
  return needs.every(isWithin) ? undefined : `This agent is limited to ${clamp.map(({ text }) => text).join(', ')}.`;
}
