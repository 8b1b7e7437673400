import path from 'node:path';
import { countOf } from '../../../../shared/format.ts';
import type { Clock } from '../../system/clock.ts';
import { oncePerTick } from '../../system/once-per-tick.ts';
import { isInside, statOf } from '../../system/paths.ts';
import { foldersUpToRepository, stampOfFile } from '../files.ts';
import { type Fresh, keepFresh } from '../fresh.ts';
import type { Findings } from '../settings/layers.ts';
import type { FileAccess } from './file-access.ts';
import { type InstructionFile, InstructionReader, type InstructionSource, type Reading } from './instruction-reader.ts';
import { markdownAt } from './markdown-files.ts';
import { coverageOf } from './rule-paths.ts';

/** Every request of every agent carries these, so the user is told when they are long. */
const LONG_CHARS = 60_000;
/** About half of a usual context window. Past it nothing runs, since cutting them would lose rules. */
const MAX_CHARS = 400_000;

interface ScopedRule extends Reading {
  covers: (file: string) => boolean;
}

export interface Instructions {
  /** What every agent starts with. */
  text: string;
  files: InstructionFile[];
  rules: ScopedRule[];
  findings: Findings;
}

/** A rule's patterns start from `base`. */
type Source = InstructionSource & { base: string };

const hasText = (file: string) => Boolean(statOf(file)?.size);

function rulesIn(claudeDir: string, base: string, isProject: boolean): Source[] {
  return markdownAt(path.join(claudeDir, 'rules')).map((file) => ({ path: file, base, isProject, isRule: true }));
}

/** One folder's files, in Claude Code's order. `AGENTS.md` stands in where there is no `CLAUDE.md`. */
export function sourcesIn(folder: string): Source[] {
  const present = (...names: string[]) =>
    names
      .map((name) => path.join(folder, name))
      .filter(hasText)
      .map((file) => ({ path: file, base: folder, isProject: true }));
  const main = present('CLAUDE.md', '.claude/CLAUDE.md');
  return [
    ...(main.length > 0 ? main : present('AGENTS.md')),
    ...rulesIn(path.join(folder, '.claude'), folder, true),
    ...present('CLAUDE.local.md'),
  ];
}

/** The agents of a fan-out often read files of one folder at the same moment. */
const foundThisTick = oncePerTick(() => new Map<string, Source[]>());

function nestedSourcesIn(folder: string): Source[] {
  const sources = foundThisTick().get(folder) ?? sourcesIn(folder);
  foundThisTick().set(folder, sources);
  return sources;
}

/** The organisation's and the user's, then each folder's down to the working folder. */
function startingSources({ root, places }: FileAccess): Source[] {
  const base = root ?? places.userHome;
  const own = [places.managedDir, places.claudeDir].flatMap((folder) => [
    ...[path.join(folder, 'CLAUDE.md')].filter(hasText).map((file) => ({ path: file, base, isProject: false })),
    ...rulesIn(folder, base, false),
  ]);
  if (root === null) return own;
  const folders = foldersUpToRepository(root);
  // Above the home folder, as in /tmp, someone else could have put a file.
  const above = foldersBetween(places.userHome, path.dirname(folders.at(-1) ?? root));
  const outer = above.flatMap(sourcesIn).filter((source) => path.dirname(source.path) === source.base);
  const project = folders.reverse().flatMap(sourcesIn);
  return [...own, ...outer, ...project.filter((source) => !own.some((each) => each.path === source.path))];
}

/** From `top` down to `folder`, both included. None if `folder` is elsewhere. */
function foldersBetween(top: string, folder: string): string[] {
  if (!isInside(top, folder)) return [];
  return folder === top ? [top] : [...foldersBetween(top, path.dirname(folder)), folder];
}

function distinct(files: InstructionFile[]): InstructionFile[] {
  const seen = new Set<string>();
  return files.filter((file) => !seen.has(file.path) && seen.add(file.path));
}

function readAll(sources: Source[], reader: InstructionReader): Pick<Instructions, 'files' | 'rules'> {
  const readings = sources.map(({ base, ...source }) => {
    const reading = reader.read(source);
    return { ...reading, covers: coverageOf(reading.patterns, base) };
  });
  return {
    files: distinct(readings.flatMap(({ files, patterns }) => (patterns.length > 0 ? [] : files))),
    rules: readings.filter(({ patterns }) => patterns.length > 0),
  };
}

function noteLength(text: string, { errors, unsupported }: Findings): void {
  const size = `The instruction files come to ${countOf(text.length, 'character')}`;
  const advice = 'Give some rules "paths", or import less; `fanout config` lists the files.';
  if (text.length > MAX_CHARS) errors.push(`${size}, and the limit is ${countOf(MAX_CHARS, 'character')}. ${advice}`);
  else if (text.length > LONG_CHARS) unsupported.push(`${size}, and every agent is sent them all. ${advice}`);
}

/** Follows the files as they change, imported ones too. `access` must give the same object until settings change. */
export function followInstructions(access: () => FileAccess, clock: Clock): Fresh<Instructions> {
  let sources: Source[] = [];
  let imports: string[] = [];
  const stamp = () => {
    sources = startingSources(access());
    return [...sources.map((source) => source.path), ...imports].map(stampOfFile).join();
  };
  const build = () => {
    const reader = new InstructionReader(access());
    const { files, rules } = readAll(sources, reader);
    const text = files.map((file) => file.text).join('\n\n');
    noteLength(text, reader.findings);
    imports = [...reader.imports];
    return { text, files, rules, findings: reader.findings };
  };
  return keepFresh(stamp, build, clock, access);
}

/**
 * What an agent is given when it reads or edits a file of the project: the instructions of the folders between the
 * project and the file, and the rules that cover it. `faults` names those that can't be read.
 */
export function instructionsFor(
  file: string,
  starting: Instructions,
  access: FileAccess,
): { files: InstructionFile[]; faults: string[] } {
  const reader = new InstructionReader(access);
  const folders = access.root === null ? [] : foldersBetween(access.root, path.dirname(file)).slice(1);
  const sources = folders.flatMap(nestedSourcesIn).filter((source) => !isInside(access.places.claudeDir, source.path));
  const nested = readAll(sources, reader);
  const rules = [...starting.rules, ...nested.rules].filter((rule) => rule.covers(file));
  const all = distinct([...starting.files, ...nested.files, ...rules.flatMap((rule) => rule.files)]);
  return { files: all.slice(starting.files.length), faults: reader.findings.errors };
}
