import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { attachmentsDir, type Places } from '../../config/places.ts';
import { statOf } from '../../system/paths.ts';
import { digestOf } from '../traces/portable.ts';

export const MAX_SAVED_CHARS = 2_000_000;
/** More than the agents that can run at once, so that each can still read its latest. */
const MAX_FILES = 300;

/** It is beside the attachments, which are the part of Fanout's home that the project's agents may read. */
const folderOf = (places: Places, project: string) => path.join(attachmentsDir(places, project), 'output');

/** A file's name stands for its text, so whoever was given the name already depends on all that is in it. */
export const isSavedOutput = (places: Places, project: string, file: unknown): boolean =>
  typeof file === 'string' && path.dirname(file) === folderOf(places, project);

/** Leaves only the name of each saved file that `text` mentions, which is the same in any checkout and home. */
export const withoutOutputFolder = (places: Places, project: string, text: string): string =>
  text.includes(places.home) ? text.replaceAll(folderOf(places, project), '') : text;

/** Keeps output that was too long to show, and gives its path. The same text gets the same name, so traces still match. */
export function saveOutput(places: Places, project: string, text: string): string {
  const folder = folderOf(places, project);
  const file = path.join(folder, `${hash('sha256', digestOf(text, project)).slice(0, 16)}.txt`);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Read refuses a file with a NUL in it.
  fs.writeFileSync(file, text.replaceAll('\0', '\uFFFD'), { mode: 0o600 });
  const newestFirst = fs
    .readdirSync(folder)
    .map((name) => path.join(folder, name))
    .map((each) => ({ each, at: statOf(each)?.mtimeMs ?? 0 }))
    .sort((a, b) => b.at - a.at);
  for (const { each } of newestFirst.slice(MAX_FILES)) fs.rmSync(each, { force: true });
  return file;
}

/** The files don't say whose they are, so all of the project's go when a run or a conversation is deleted. */
export function removeSavedOutput(places: Places, project: string): Promise<void> {
  return fs.promises.rm(folderOf(places, project), { recursive: true, force: true });
}
