import path from 'node:path';
import type { Places } from './places.ts';
import { bundledFolder, readScript } from './workflow-library.ts';

/** The rules that approving a bundled workflow grants for its run. They belong to its bytes, never to its name. */
export function bundledGrants(places: Places, scriptHash: string): string[] {
  const { parsed } = readScript(path.join(bundledFolder(places), 'deep-research.js'));
  return parsed.ok && parsed.script.hash === scriptHash ? ['WebSearch', 'WebFetch'] : [];
}
