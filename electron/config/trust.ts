import path from 'node:path';
import { isTextList } from '../script/json.ts';
import { readJsonObject, writeJson } from './files.ts';
import type { Places } from './places.ts';

export const trustFile = (places: Places) => path.join(places.home, 'trusted-projects.json');

/** Trust is for one folder: a repository cloned inside a trusted one is not trusted with it. */
export function trustedProjects(places: Places): string[] {
  const { projects } = readJsonObject(trustFile(places)).data;
  return isTextList(projects) ? projects : [];
}

export function recordTrust(places: Places, root: string, trusted: boolean): void {
  const others = trustedProjects(places).filter((project) => project !== root);
  writeJson(trustFile(places), { projects: trusted ? [...others, root] : others });
}
