import { hash } from 'node:crypto';
import path from 'node:path';
import { systemFolders } from '../system/platform/folders.ts';

export type Env = Readonly<Record<string, string | undefined>>;

/** Every folder that Fanout reads outside a project. Nothing else looks these up, so tests can replace them all. */
export interface Places {
  /** Fanout's own settings, keys and store. */
  home: string;
  userHome: string;
  claudeDir: string;
  managedDir: string;
  resourcesDir: string;
}

export function findPlaces(env: Env, appRoot: string): Places {
  const { userHome, appData, managedDir } = systemFolders(env);
  return {
    home: path.resolve(env.FANOUT_HOME || path.join(appData, 'fanout')),
    userHome,
    claudeDir: path.resolve(env.CLAUDE_CONFIG_DIR || path.join(userHome, '.claude')),
    managedDir,
    resourcesDir: path.join(appRoot, 'resources'),
  };
}

/** Copies of the files that were pasted or dropped into a project's conversations. Its agents may read them. */
export const attachmentsDir = (places: Places, project: string): string =>
  path.join(places.home, 'attached', hash('sha256', project).slice(0, 8));
