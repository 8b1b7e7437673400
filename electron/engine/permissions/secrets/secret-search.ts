import type { Dirent } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Places } from '../../config/places.ts';
import { isFolder, isInside, realPath, statOf } from '../../system/paths.ts';
import { createTreeSearch, type Sifted } from '../../system/tree-search.ts';
import type { ClosedSecrets } from '../contract.ts';
import type { Need } from '../rules/need.ts';
import type { Policy } from '../rules/policy.ts';
import { hasSecretName, HOME_CREDENTIALS, isClosedSecret, isOpened, openingRules } from './secret-files.ts';

/** Installed packages ship sample keys, and none of the user's. */
const UNSEARCHED = /^(node_modules|\.git|site-packages|\.?venv|vendor|\.yarn)$/;
const searchTree = createTreeSearch<string>((file, move) => move(file));

/** `needs` are those of a command that has been permitted, so a file that it was allowed to show is left out. */
export async function closedSecrets(
  policy: Policy,
  needs: Need[],
  { root, places }: { root: string; places: Places },
): Promise<ClosedSecrets> {
  const { scope, settings } = policy;
  const shown = needs.flatMap((need) => (need.kind === 'read' && !need.isUnshown ? realPath(need.path) : []));
  const inProject = new Set<string>();
  for (const folder of new Set([scope.workspace, root, ...settings.additionalDirectories, ...scope.extraDirs()])) {
    for (const file of await searchTree(folder, sift)) if (isClosedSecret(policy, file)) inProject.add(realPath(file));
  }
  for (const file of shown) inProject.delete(file);

  const ruled = openingRules(policy).map((rule) => realPath(policy.patternOf(rule, 'allow').start));
  const kept = [...shown, ...ruled, scope.workspace];
  async function closedPart(file: string): Promise<string[]> {
    const real = realPath(file);
    if (!statOf(real) || shown.includes(real) || real === scope.workspace || isOpened(policy, file)) return [];
    if (!isFolder(real) || !kept.some((each) => isInside(real, each))) return [real];
    const parts = (await fs.readdir(file, { withFileTypes: true })).filter((entry) => !entry.isSymbolicLink());
    return (await Promise.all(parts.map(({ name }) => closedPart(path.join(file, name))))).flat();
  }
  const credentials = HOME_CREDENTIALS.map((name) => path.join(places.userHome, name));
  const inHome = await Promise.all([...credentials, path.join(places.claudeDir, '.credentials.json')].map(closedPart));
  return { inProject: [...inProject], inHome: [...new Set(inHome.flat())] };
}

function sift(folder: string, entries: Dirent[] | null): Sifted<string> {
  const sifted: Sifted<string> = { found: [], enter: [] };
  for (const entry of entries ?? []) {
    const isWanted = entry.isDirectory() ? !UNSEARCHED.test(entry.name) : hasSecretName(entry.name);
    if (isWanted) sifted[entry.isDirectory() ? 'enter' : 'found'].push(path.join(folder, entry.name));
  }
  return sifted;
}
