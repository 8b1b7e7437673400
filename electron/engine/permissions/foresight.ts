// Says how calls that have not been made yet would be judged. It runs no hook and asks nobody.
import path from 'node:path';
import type { Scope } from './contract.ts';
import { decide, type Decision } from './rules/decide.ts';
import type { Policy } from './rules/policy.ts';
import { domainOf, type Rule } from './rules/rule.ts';
import { toolNeeds } from './rules/tool-needs.ts';

/** Stands for whatever a wildcard could match. Only another wildcard matches it. */
const ANY = 'anything-at-all';

export interface Foresight {
  /** Whether a call that needs approval would be put to someone. */
  canAsk(scope: Scope): boolean;
  /** The allow rules in force, grants included. */
  allowRules(scope: Scope): string[];
  /** Whether every call that `rule` covers would go ahead unasked. */
  allowsAllOf(rule: string, scope: Scope): Promise<boolean>;
  /** The allow rules that the command lacks. */
  rulesForCommand(command: string, scope: Scope): Promise<string[]>;
  /** Those of `rules` under which calls would be denied, with the reason where allowing the rule would not help. */
  unmetRules(rules: string[], scope: Scope): Promise<{ rule: string; why?: string }[]>;
}

export function createForesight(policyFor: (scope: Scope) => Policy, canAsk: () => boolean): Foresight {
  async function foresee(tool: string, input: Record<string, unknown>, policy: Policy): Promise<Decision> {
    const needs = await toolNeeds(tool, input, policy.scope.workspace, policy.userHome);
    const sandbox = tool === 'Bash' ? 'on' : undefined;
    return decide(
      { tool, input, sandbox, needs, hazards: new Map(), hook: { input, decision: 'none', why: '' } },
      policy,
    );
  }

  return {
    canAsk: (scope) => canAsk() && scope.mode() !== 'dontAsk',
    allowRules: (scope) => [
      ...new Set(
        policyFor(scope)
          .rules('allow')
          .map(({ text }) => text),
      ),
    ],
    async allowsAllOf(text, scope) {
      const policy = policyFor(scope);
      const [rule] = policy.parse([text]);
      const input = rule && sampleInput(rule, policy);
      return rule !== undefined && input !== undefined && (await foresee(rule.tool, input, policy)).kind === 'allow';
    },
    async rulesForCommand(command, scope) {
      const decision = await foresee('Bash', { command }, policyFor(scope));
      return decision.kind === 'ask' ? decision.rules : [];
    },
    async unmetRules(rules, scope) {
      const policy = policyFor(scope);
      if (canAsk()) return [];
      const unmet = [];
      for (const rule of policy.parse(rules)) {
        const input = sampleInput(rule, policy);
        const decision = input && (await foresee(rule.tool, input, policy));
        if (decision?.kind === 'deny') unmet.push({ rule: rule.text, why: decision.why });
        // In auto mode a model's review may allow the call.
        if (decision?.kind !== 'ask' || policy.mode === 'auto') continue;
        // A flag is asked for only if it would help, so that adding the flags always ends the refusal.
        const allowing = policyFor({ ...scope, runRules: [...scope.runRules, rule.text] });
        if ((await foresee(rule.tool, input ?? {}, allowing)).kind === 'allow') unmet.push({ rule: rule.text });
      }
      return unmet;
    },
  };
}

/** A call that the rule covers, and that a narrower rule would not. */
function sampleInput(rule: Rule, policy: Policy): Record<string, unknown> | undefined {
  const { tool, pattern, pieces } = rule;
  if (tool === 'Bash') return { command: pieces.join(ANY) };
  if (tool === 'WebFetch') {
    const url = `https://${domainOf(rule)?.replaceAll('*', ANY) ?? ANY}/`;
    return URL.canParse(url) ? { url } : undefined;
  }
  if (!['Read', 'Edit', 'Write', 'Glob', 'Grep'].includes(tool)) return {};
  const file = pattern === null ? path.join(policy.scope.workspace, ANY) : sampleFile(rule, policy);
  return { file_path: file, path: file };
}

function sampleFile(rule: Rule, policy: Policy): string {
  const { start, isLiteral } = policy.patternOf(rule, 'allow');
  if (isLiteral && !rule.pattern?.endsWith('/**')) return start;
  const segments = rule.pattern?.split('/') ?? [];
  const wild = segments.slice(
    Math.max(
      0,
      segments.findIndex((segment) => /[*?[]/.test(segment)),
    ),
  );
  return path.join(start, wild.join('/').replaceAll('**', `${ANY}/${ANY}`).replaceAll('*', ANY));
}
