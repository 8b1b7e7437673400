import path from 'node:path';
import type { PermissionMode } from '../../../../shared/protocol/approval.ts';
import { attachmentsDir, type Places } from '../../config/places.ts';
import type { RuleText, Settings } from '../../config/settings/settings-shape.ts';
import { isInside, namesOf, statOf } from '../../system/paths.ts';
import type { Scope } from '../contract.ts';
import type { FileNeed } from './need.ts';
import { compilePathPattern, type PathPattern } from './path-pattern.ts';
import { hasProtectedName } from './protected-paths.ts';
import { parseRule, type Rule } from './rule.ts';

export type RuleList = 'deny' | 'ask' | 'allow';
type Access = Pick<FileNeed, 'kind' | 'tool'>;

/**
 * A snapshot of the rules, mode and folders that apply to one scope. Paths passed to it must be absolute and
 * normalised.
 */
export interface Policy {
  settings: Settings;
  scope: Scope;
  userHome: string;
  mode: PermissionMode;
  rules(list: RuleList): Rule[];
  /** Rules given as text for this project. */
  parse(texts: string[] | undefined): Rule[];
  /** The rules in a list that apply to this kind of access. */
  fileRules(list: RuleList, access: Access): Rule[];
  patternOf(rule: Rule, list: RuleList): PathPattern;
  findFileRule(list: RuleList, access: Access, file: string, isFolder?: boolean): Rule | undefined;
  /** Whether the rule's pattern matches the file, read the narrow way that an allow rule is. */
  permitsFile(rule: Rule, file: string): boolean;
  /** In the project, the worktree or an added folder. */
  isInReach(file: string): boolean;
  isInWorkspace(file: string): boolean;
  /** In the checkout that an isolated agent must leave alone. */
  isInMainCheckout(file: string): boolean;
  /** In Fanout's home, and not in a part that this scope was given. */
  isSealed(kind: Access['kind'], file: string): boolean;
  isRunFile(kind: Access['kind'], file: string): boolean;
  containsHome(dir: string): boolean;
  isProtected(file: string): boolean;
}

interface PolicyPorts {
  root: string;
  places: Places;
  settings: () => Settings;
  /** The rules that the user granted by answering "Always" or "For this run". */
  granted: (scope: Scope) => string[];
}

const MAX_REMEMBERED = 4000;

function memoize<Value>(): (key: string, build: () => Value) => Value {
  const values = new Map<string, Value>();
  return (key, build) => {
    if (values.size > MAX_REMEMBERED) values.clear();
    return getOrCreate(values, key, build);
  };
}

function getOrCreate<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  build: () => Value,
): Value {
  const kept = map.get(key);
  if (kept !== undefined) return kept;
  const value = build();
  map.set(key, value);
  return value;
}

function appliesTo({ tool }: Rule, list: RuleList, access: Access): boolean {
  if (access.kind === 'read') return tool === 'Read' || (tool === access.tool && tool !== 'Bash');
  return tool === 'Edit' || (tool === 'Write' && access.tool !== 'Edit') || (tool === 'Read' && list === 'deny');
}

/** Rules are parsed, and their patterns compiled, once rather than at every check. */
function createRuleCache(root: string, userHome: string) {
  const written = new WeakMap<RuleText[], Rule[]>();
  const given = memoize<Rule>();
  const patterns = { permit: new WeakMap<Rule, PathPattern>(), restrict: new WeakMap<Rule, PathPattern>() };
  return {
    ofSettings: (texts: RuleText[]) => getOrCreate(written, texts, () => texts.map(parseRule)),
    ofProject: (texts: string[] = []) => texts.map((text) => given(text, () => parseRule({ text, root }))),
    patternOf(rule: Rule, list: RuleList): PathPattern {
      const purpose = list === 'allow' ? 'permit' : 'restrict';
      return getOrCreate(patterns[purpose], rule, () => compilePathPattern(rule, { root, userHome }, purpose));
    },
  };
}

export function createPolicies(ports: PolicyPorts): (scope: Scope) => Policy {
  const { root, places, granted } = ports;
  const cache = createRuleCache(root, places.userHome);
  const folders = memoize<string[]>();
  const namesOfFolder = (dir: string) => folders(dir, () => namesOf(dir).all);

  return (scope) => {
    const settings = ports.settings();
    const added = {
      deny: () => scope.denyRules,
      ask: () => [],
      allow: () =>
        settings.allowManagedPermissionRulesOnly
          ? []
          : [...scope.runRules, ...(scope.skillRules?.() ?? []), ...granted(scope)],
    };
    const lists = memoize<Rule[]>();
    const rules = (list: RuleList) =>
      lists(list, () => [...cache.ofSettings(settings[list]), ...cache.ofProject(added[list]())]);
    const fileRules = (list: RuleList, access: Access) =>
      lists(`${list} ${access.kind} ${access.tool}`, () => rules(list).filter((rule) => appliesTo(rule, list, access)));
    const { asProjectPaths, ...pathChecks } = pathChecksFor({ root, places, settings, scope, namesOfFolder });
    const mode = scope.mode();
    return {
      settings,
      scope,
      userHome: places.userHome,
      mode: mode === 'bypassPermissions' && settings.disableBypassPermissionsMode ? 'default' : mode,
      rules,
      parse: cache.ofProject,
      fileRules,
      patternOf: (rule, list) => cache.patternOf(rule, list),
      findFileRule(list, access, file, isFolder) {
        const names = asProjectPaths(file);
        const covers = (rule: Rule) => names.some((name) => cache.patternOf(rule, list).matches(name, isFolder));
        return fileRules(list, access).find((rule) => rule.pattern === null || covers(rule));
      },
      permitsFile: (rule, file) =>
        rule.pattern === null ||
        asProjectPaths(file).some((name) => cache.patternOf(rule, 'allow').matches(name, statOf(file)?.isDirectory())),
      ...pathChecks,
    };
  };
}

function pathChecksFor(given: {
  root: string;
  places: Places;
  settings: Settings;
  scope: Scope;
  namesOfFolder: (dir: string) => string[];
}) {
  const { root, places, settings, scope, namesOfFolder } = given;
  const { workspace, runFilesDir } = scope;
  const containingName = (dir: string, file: string) => namesOfFolder(dir).find((name) => isInside(name, file));
  const under = (dir: string, file: string) => containingName(dir, file) !== undefined;
  const underAnyCase = (dir: string, file: string) =>
    namesOfFolder(dir).some((name) => isInside(name.toLowerCase(), file.toLowerCase()));
  const attached = attachmentsDir(places, root);
  const isRunFile = (kind: Access['kind'], file: string) =>
    (kind === 'read' && under(attached, file)) ||
    (runFilesDir !== undefined && under(runFilesDir, file) && (kind === 'read' || path.basename(file) === 'script.js'));
  const isHomeWorkspace = workspace !== places.home && under(places.home, workspace);
  return {
    /** A file's path and, for one in a worktree, the path of the same file in the project. Rules may match either. */
    asProjectPaths: (file: string): string[] => {
      const dir = workspace === root ? undefined : containingName(workspace, file);
      return dir === undefined ? [file] : [file, path.join(root, file.slice(dir.length))];
    },
    isInReach: (file: string) =>
      [workspace, root, ...settings.additionalDirectories, ...scope.extraDirs()].some((dir) => under(dir, file)),
    isInWorkspace: (file: string) => under(workspace, file),
    isInMainCheckout: (file: string) => workspace !== root && under(root, file) && !under(workspace, file),
    isRunFile,
    isSealed: (kind: Access['kind'], file: string) =>
      /^\/proc\/.*\/(environ|mem)$/.test(file) ||
      (underAnyCase(places.home, file) && !(isHomeWorkspace && under(workspace, file)) && !isRunFile(kind, file)),
    containsHome: (dir: string) => namesOfFolder(places.home).some((home) => isInside(dir, home)),
    isProtected(file: string): boolean {
      // Only the path below the workspace counts, because a project may itself be in a protected folder, such as
      // `~/.claude/plugins`.
      const dir = containingName(workspace, file);
      const isConfig = (config: string) =>
        underAnyCase(config, file) && !(dir !== undefined && dir !== config && under(config, dir));
      return hasProtectedName(file.slice(dir?.length ?? 0)) || [places.claudeDir, places.managedDir].some(isConfig);
    },
  };
}
