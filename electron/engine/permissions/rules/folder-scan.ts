import path from 'node:path';
import { isFolder, isInside, namesOf } from '../../system/paths.ts';
import { walkTree } from '../../system/tree-search.ts';
import { ruleForSecret } from '../secrets/secret-files.ts';
import { askGit, TooMuch } from './ask-git.ts';
import { exposedFiles } from './history-scan.ts';
import type { FileNeed, Need } from './need.ts';
import type { Policy } from './policy.ts';

/**
 * What a recursive command such as `grep -r` would meet. `guarded`: a path under a deny or ask rule, or too many files
 * to check. `leaves`: a symlink out of the project, or a history that can't be checked for secrets.
 */
export type Hazard = 'guarded' | 'leaves';

const MAX_ENTRIES = 50_000;
/** A question names the rule for each of this many files of secrets in git's history. */
const MAX_SECRETS_NAMED = 20;

type ChildEnv = () => Record<string, string>;

/** What a call would meet beyond the paths that it names. Secrets that git could show are added to its needs. */
export async function scanNeeds(given: Need[], policy: Policy, env: ChildEnv) {
  const needs = [...given];
  const hazards = new Map<Need, Hazard | undefined>();
  const isDirect = given.filter((need) => need.kind === 'command' && !need.implied).length === 1;
  for (const need of given) {
    if (!('reach' in need) || !need.reach) continue;
    const hazard = await scanFolder(need, policy, env);
    const history = hazard ? undefined : await scanHistory(need, policy, env, isDirect);
    hazards.set(need, hazard ?? history?.hazard);
    needs.push(...(history?.secrets ?? []));
  }
  return { needs, hazards };
}

async function scanHistory(
  { history, ...need }: FileNeed,
  policy: Policy,
  env: ChildEnv,
  isDirect: boolean,
): Promise<{ hazard?: Hazard; secrets?: FileNeed[] }> {
  const lists = restrictingLists(need, policy);
  const hasRules = lists.length > 0;
  if (!history || !isFolder(need.path) || (!hasRules && policy.mode === 'bypassPermissions')) return {};
  const isRestricted = (file: string) => lists.some((list) => policy.findFileRule(list, need, file));
  const isGuarded = (file: string) => isRestricted(file) || ruleForSecret(need, [file], policy) !== undefined;
  const cwd = namesOf(need.path).real;
  const files = await exposedFiles(history, { cwd, env: env(), hasRules, isDirect, isGuarded });
  if (!files) return { hazard: hasRules ? 'guarded' : 'leaves' };
  if (files.some(isRestricted)) return { hazard: 'guarded' };
  return { secrets: files.slice(0, MAX_SECRETS_NAMED).map((file) => ({ ...need, path: file })) };
}

const restrictingLists = (need: FileNeed, policy: Policy) =>
  (['deny', 'ask'] as const).filter((list) => policy.fileRules(list, need).length > 0);

async function scanFolder(need: FileNeed, policy: Policy, env: ChildEnv): Promise<Hazard | undefined> {
  const lists = restrictingLists(need, policy);
  const { real: dir } = namesOf(need.path);
  if (!isFolder(dir)) return undefined;
  const isGuarded = (file: string, isDirectory: boolean) =>
    policy.isSealed(need.kind, file) || lists.some((list) => policy.findFileRule(list, need, file, isDirectory));
  if (need.reach === 'tracked') {
    if (lists.length === 0) return undefined;
    const tracked = await trackedFiles(dir, env());
    if (tracked === 'too many') return 'guarded';
    // Outside a repository `git diff` compares folders, so there the whole tree counts.
    if (tracked) return tracked.some((file) => isGuarded(path.join(dir, file), false)) ? 'guarded' : undefined;
  }
  if (policy.containsHome(dir)) return 'guarded';
  if (lists.length === 0 && need.reach === 'tree') return undefined;

  let hazard: Hazard | undefined;
  let entries = 0;
  const dirs = [dir];
  for (const next of dirs) {
    await walkTree(next, (file, entry) => {
      if (++entries > MAX_ENTRIES) hazard = lists.length > 0 ? 'guarded' : (hazard ?? 'leaves');
      if (hazard === 'guarded' || entries > MAX_ENTRIES) return false;
      if (isGuarded(file, entry.isDirectory())) hazard = 'guarded';
      if (need.reach !== 'links' || !entry.isSymbolicLink()) return true;
      const { all, real } = namesOf(file);
      if (all.some((name) => isGuarded(name, isFolder(real))) || policy.containsHome(real)) hazard = 'guarded';
      else if (!policy.isInReach(real)) hazard ??= 'leaves';
      if (isFolder(real) && !dirs.some((seen) => isInside(seen, real))) dirs.push(real);
      return true;
    });
  }
  return hazard;
}

function trackedFiles(cwd: string, env: Record<string, string>): Promise<string[] | 'too many' | null> {
  return askGit(['ls-files', '-z'], { cwd, env }).catch((error: unknown) => {
    if (error instanceof TooMuch) return 'too many';
    throw error;
  });
}
