import { isFolder, namesOf } from '../../system/paths.ts';
import type { Hazard } from './folder-scan.ts';
import type { CommandNeed, FileNeed, Need, PhraseNeed, UnknownNeed } from './need.ts';
import { patternFor } from './path-pattern.ts';
import type { Policy } from './policy.ts';
import {
  exactCommandRule,
  matchesCommand,
  matchesHost,
  matchesPhrase,
  matchesTool,
  mayMatchCommand,
  type Rule,
} from './rule.ts';
import { ruleForSecret } from '../secrets/secret-files.ts';

/** Why one part of a call can't simply go ahead. */
export type Objection =
  | { kind: 'denied'; why: string }
  /** Asks in every mode. */
  | { kind: 'mustAsk'; why: string }
  /** Asks unless the mode is bypass or a hook allows it; no rule covers it. */
  | { kind: 'uncovered'; why: string }
  /**
   * No allow rule covers it, and `rules` are those that would. If empty, only a rule with the exact command line would.
   */
  | { kind: 'unpermitted'; rules: string[] };

export type Hazards = ReadonlyMap<Need, Hazard | undefined>;

/**
 * For these the suggested rule ends in a wildcard, such as `Bash(pytest *)`, because each agent names a different file.
 */
const ROUTINE_COMMANDS = [
  /(npm|pnpm|yarn|bun) (test|run \w[\w:-]*)/,
  /(npx |bunx |yarn |pnpm (exec )?)?(tsc|eslint|oxlint|prettier|vitest|jest|mocha|ava|jasmine|playwright test)/,
  /(python3? -m |(uv|poetry) run )?(pytest|unittest|ruff|mypy|black|flake8|pylint)/,
  /(bundle exec )?(rspec|rubocop)/,
  /cargo (test|build|check|clippy|fmt)|go (test|build|vet)|gofmt|dotnet (test|build)|(mvn|gradle|\.\/gradlew) test/,
  /git (add|commit)|node --(check|test)/,
];
const ROUTINE_COMMAND = new RegExp(`^(${ROUTINE_COMMANDS.map(({ source }) => source).join('|')})(?= )`);

export function objectionTo(need: Need, policy: Policy, hazards: Hazards): Objection | undefined {
  switch (need.kind) {
    case 'read':
    case 'edit':
      return fileObjection(need, policy, hazards.get(need));
    case 'command':
      return commandObjection(need, policy, hazards);
    case 'unknown':
      return unknownObjection(need, policy);
    case 'phrase':
      return phraseObjection(need, policy);
    case 'fetch':
      return namedObjection(
        policy,
        (rule) => matchesHost(rule, need.host),
        `WebFetch(domain:${need.host.includes(':') ? `[${need.host}]` : need.host})`,
      );
    case 'tool':
      return namedObjection(policy, (rule) => matchesTool(rule, need.name), need.name);
  }
}

export function restriction(find: (list: 'deny' | 'ask') => Rule | undefined): Objection | undefined {
  const denied = find('deny');
  if (denied) return { kind: 'denied', why: `The rule ${denied.text} denies this.` };
  const asked = find('ask');
  return asked && { kind: 'mustAsk', why: `The rule ${asked.text} asks every time.` };
}

function namedObjection(policy: Policy, matches: (rule: Rule) => boolean, rule: string): Objection | undefined {
  const restricted = restriction((list) => policy.rules(list).find(matches));
  return restricted ?? (policy.rules('allow').some(matches) ? undefined : { kind: 'unpermitted', rules: [rule] });
}

function fileObjection(need: FileNeed, policy: Policy, hazard: Hazard | undefined): Objection | undefined {
  const { written, real, all } = namesOf(need.path);
  if (all.some((name) => policy.isSealed(need.kind, name))) {
    return { kind: 'denied', why: "Fanout's own settings, keys and store are closed to tools." };
  }
  const isDirectory = isFolder(real);
  const restricted = restriction((list) =>
    all.map((name) => policy.findFileRule(list, need, name, isDirectory)).find(Boolean),
  );
  if (restricted) return restricted;
  if (hazard === 'guarded') {
    const where = need.history ? `${written}, or its history,` : written;
    return { kind: 'mustAsk', why: `${where} may hold a path that is denied.` };
  }
  if (need.kind === 'edit' && !need.implied && policy.isInMainCheckout(real)) {
    return { kind: 'denied', why: `This agent is isolated: edit the copy under ${policy.scope.workspace} instead.` };
  }
  if (need.kind === 'edit' && !policy.isRunFile('edit', real) && all.some((name) => policy.isProtected(name))) {
    return { kind: 'uncovered', why: 'This is a protected path.' };
  }
  const opening = ruleForSecret(need, all, policy);
  if (opening) return { kind: 'unpermitted', rules: [opening] };
  if (need.implied || (need.tool === 'Bash' && allowsAnyCommand(policy))) return undefined;
  const rules = unpermittedNames(need, policy, [written, real], isDirectory).map((name) => {
    const pattern = policy.isInWorkspace(name) ? './**' : patternFor(name, isDirectory);
    return `${need.kind === 'read' ? 'Read' : 'Edit'}(${pattern})`;
  });
  return rules.length > 0 ? { kind: 'unpermitted', rules } : undefined;
}

function unpermittedNames(need: FileNeed, policy: Policy, names: string[], isDirectory: boolean): string[] {
  const isFree = need.kind === 'read' || policy.mode === 'acceptEdits';
  return [...new Set(names)].filter(
    (name) =>
      !(isFree && policy.isInReach(name)) &&
      !policy.isRunFile(need.kind, name) &&
      !policy.findFileRule('allow', need, name, isDirectory),
  );
}

export const permitsCommand = (rules: Rule[], need: CommandNeed) =>
  rules.some((rule) => need.spellings.some((spelling) => matchesCommand(rule, spelling)));

function commandObjection(need: CommandNeed, policy: Policy, hazards: Hazards): Objection | undefined {
  const restricted = restriction((list) =>
    policy.rules(list).find((rule) => need.disguises.some((text) => matchesCommand(rule, text))),
  );
  if (restricted) return restricted;
  const guards = need.knownBeginnings.length > 0 ? denyAndAskRules(policy) : [];
  const possible = guards.find((rule) => need.knownBeginnings.some((beginning) => mayMatchCommand(rule, beginning)));
  if (possible) return mayMatch(possible);
  const isReadable = (read: FileNeed) => {
    const { written, real } = namesOf(read.path);
    return !hazards.get(read) && unpermittedNames(read, policy, [written, real], isFolder(real)).length === 0;
  };
  if (need.implied || need.reads?.every(isReadable) || permitsCommand(policy.rules('allow'), need)) return undefined;
  const command = need.spellings[1] ?? need.spellings[0] ?? '';
  const routine = ROUTINE_COMMAND.exec(command)?.[0];
  return { kind: 'unpermitted', rules: [routine ? `Bash(${routine} *)` : exactCommandRule(command)] };
}

function phraseObjection({ texts, hasUnknownTarget }: PhraseNeed, policy: Policy): Objection | undefined {
  const restricted = restriction((list) => policy.rules(list).find((rule) => matchesPhrase(rule, texts)));
  if (restricted || !hasUnknownTarget) return restricted;
  const possible = denyAndAskRules(policy).find(({ tool, pattern }) => tool === 'Bash' && /[<>]/.test(pattern ?? ''));
  return possible && mayMatch(possible);
}

const denyAndAskRules = (policy: Policy) => [...policy.rules('deny'), ...policy.rules('ask')];

function mayMatch({ text }: Rule): Objection {
  return { kind: 'mustAsk', why: `Once expanded, this could match the rule ${text}.` };
}

/** A bare `Bash` allow covers redirects too, since it already lets `tee` write the same file. */
function allowsAnyCommand(policy: Policy): boolean {
  return policy.rules('allow').some(({ tool, pattern }) => tool === 'Bash' && pattern === null);
}

function unknownObjection({ of, implied }: UnknownNeed, policy: Policy): Objection | undefined {
  const guards = (['deny', 'ask'] as const).flatMap((list) =>
    of === 'read' || of === 'edit'
      ? policy.fileRules(list, { kind: of, tool: 'Bash' })
      : policy.rules(list).filter(({ tool }) => /^(Bash|Read|Edit|Write)$/.test(tool)),
  );
  const what = of === 'syntax' ? "This command can't be parsed" : 'Part of this command is only known once it runs';
  if (guards[0]) return { kind: 'mustAsk', why: `${what}, so it can't be checked against ${guards[0].text}.` };
  if (implied) return undefined;
  if (of === 'syntax') return { kind: 'uncovered', why: `${what}.` };
  return allowsAnyCommand(policy) ? undefined : { kind: 'unpermitted', rules: [] };
}
