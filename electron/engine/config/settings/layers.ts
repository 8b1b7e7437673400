import path from 'node:path';
import { isRecord } from '../../../../shared/json.ts';
import { entriesOf, foldersUpToRepository, readJsonObject } from '../files.ts';
import type { Env, Places } from '../places.ts';
import type { Flags, Settings } from './settings-shape.ts';
import type { Clock } from '../../system/clock.ts';

export interface ConfigContext {
  root: string | null;
  places: Places;
  env: Env;
  flags: Flags;
  clock?: Clock;
  /** Says which files instructions may import. Permission rules decide that, and they belong to a higher layer. */
  importFilter?: (root: string, places: Places, settings: Settings) => (file: string) => boolean;
}

/** Lowest first. */
export const RANKS = ['user', 'fanout', 'project', 'variable', 'flag', 'managed'] as const;
export type Rank = (typeof RANKS)[number];

/** One settings file. */
export interface Layer {
  rank: Rank;
  file: string;
  /** Set for a file above the project, in the same repository: the folder that it belongs to. */
  parent?: string;
  data: Record<string, unknown>;
}

export type Findings = Pick<Settings, 'errors' | 'unsupported' | 'awaitingTrust'>;

export const noFindings = (): Findings => ({ errors: [], unsupported: [], awaitingTrust: [] });

export const ownSettingsFile = (places: Places) => path.join(places.home, 'settings.json');

/** Lowest first, whether they exist or not. */
export function settingsFiles({ root, places }: ConfigContext): Omit<Layer, 'data'>[] {
  const userFile = path.join(places.claudeDir, 'settings.json');
  const projectFiles = (root === null ? [] : foldersUpToRepository(root).reverse()).flatMap((folder) =>
    ['settings.json', 'settings.local.json'].map((name) => ({
      rank: 'project' as const,
      file: path.join(folder, '.claude', name),
      ...(folder !== root && { parent: folder }),
    })),
  );
  const dropIns = entriesOf(path.join(places.managedDir, 'managed-settings.d')).filter((file) =>
    file.endsWith('.json'),
  );
  return [
    { rank: 'user', file: userFile },
    { rank: 'fanout', file: ownSettingsFile(places) },
    ...projectFiles.filter(({ file }) => file !== userFile),
    ...[path.join(places.managedDir, 'managed-settings.json'), ...dropIns].map((file) => ({
      rank: 'managed' as const,
      file,
    })),
  ];
}

export function readLayers(context: ConfigContext, findings: Findings): Layer[] {
  return settingsFiles(context).map(({ rank, file, parent }) => {
    const { data, fault } = readJsonObject(file);
    if (fault) findings.errors.push(`${fault} Mend it: its deny rules would be lost.`);
    if (!isRecord(data.permissions ?? {})) findings.errors.push(`${file}: permissions must be an object of rules.`);
    if (parent === undefined) return { rank, file, data };
    return { rank, file, parent, data: restrictionsIn(data) };
  });
}

/**
 * Workflows in a parent folder are available to the project, so that folder's restrictions apply too. Its other
 * settings don't, even with trust.
 */
function restrictionsIn(data: Layer['data']): Layer['data'] {
  const { deny, ask, disableBypassPermissionsMode } = isRecord(data.permissions) ? data.permissions : {};
  const { allowedMcpServers, deniedMcpServers } = data;
  return {
    permissions: { deny, ask, disableBypassPermissionsMode },
    hooks: data.hooks,
    allowedMcpServers,
    deniedMcpServers,
  };
}

export function valueAt(data: unknown, keys: string[]): unknown {
  return keys.reduce((node, key) => (isRecord(node) ? node[key] : undefined), data) ?? undefined;
}
