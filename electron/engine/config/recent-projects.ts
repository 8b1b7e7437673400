import path from 'node:path';
import { isTextList } from '../../../shared/json.ts';
import { readJsonObject, writeJson } from './files.ts';
import type { Places } from './places.ts';
import { isFolder } from '../system/paths.ts';

const MAX_RECENT = 12;

const fileIn = (places: Places) => path.join(places.home, 'recent-projects.json');

/** Newest first, without folders that are gone. */
export function recentProjects(places: Places): string[] {
  return noted(places).filter(isFolder);
}

export function noteProject(places: Places, root: string): void {
  const projects = [...new Set([root, ...noted(places)])].slice(0, MAX_RECENT);
  writeJson(fileIn(places), { projects });
}

function noted(places: Places): string[] {
  const { projects } = readJsonObject(fileIn(places)).data;
  return isTextList(projects) ? projects : [];
}
