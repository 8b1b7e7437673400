import path from 'node:path';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import type { ScriptError, WorkflowMeta, WorkflowRow, WorkflowSource } from '../../../../shared/protocol/workflow.ts';
import type { ParsedScript, ParseResult } from '../../script/contract.ts';
import { parseScript, scriptErrorText } from '../../script/parse/parse.ts';
import { skimMeta } from '../../script/parse/skim.ts';
import { entriesOf, foldersUpToRepository, readText, stampOfFile } from '../files.ts';
import type { Places } from '../places.ts';
import { manifestOf, type Plugin } from '../plugins/plugins.ts';
import { isFolder } from '../../system/paths.ts';

const MAX_NAMES_SHOWN = 20;

interface WorkflowFile {
  source: WorkflowSource;
  path: string;
  plugin?: string;
}

export interface SavedWorkflow extends WorkflowFile {
  /** `name` or `plugin:name`. */
  name: string;
  script: ParsedScript;
}

interface Summary extends Pick<WorkflowRow, 'meta' | 'error'> {
  stamp: string;
  /**
   * The names that it is found by. A broken file keeps its names, so that a workflow of lower precedence never runs in
   * its place.
   */
  names: string[];
  /** A JavaScript file in the folder that is not meant as a workflow. It is not listed. */
  isHelper: boolean;
}

export const personalFolder = (places: Places) => path.join(places.claudeDir, 'workflows');
export const bundledFolder = (places: Places) => path.join(places.resourcesDir, 'workflows');

export function scriptsAt(location: string): string[] {
  return (isFolder(location) ? entriesOf(location) : [location]).filter((file) => /\.js$/i.test(file));
}

export function readScript(file: string): { text: string; parsed: ParseResult } {
  const { text, error } = readSource(file);
  return { text, parsed: error ? { ok: false, error } : parseScript(text) };
}

function readSource(file: string): { text: string; error?: ScriptError } {
  try {
    const text = readText(file);
    // Keep this wording: existing scripts test the message for it.
    return text === undefined ? { text: '', error: { message: 'Workflow script file not found.' } } : { text };
  } catch (error) {
    return { text: '', error: { message: `The file can't be read: ${messageOf(error)}.` } };
  }
}

/** The saved workflows of one project. A file is parsed again only when it has changed. */
export class WorkflowLibrary {
  readonly #root: string | null;
  readonly #places: Places;
  readonly #plugins: () => Plugin[];
  readonly #summaries = new Map<string, Summary>();

  constructor(root: string | null, places: Places, plugins: () => Plugin[]) {
    this.#root = root;
    this.#places = places;
    this.#plugins = plugins;
  }

  rows(): WorkflowRow[] {
    const taken = new Set<string>();
    const rows = this.#files().flatMap((file): WorkflowRow[] => {
      const { meta, error, names, isHelper } = this.#summary(file.path);
      if (isHelper) return [];
      const name = qualified(meta?.name ?? baseName(file.path), file.plugin);
      const shadowed = taken.has(name);
      for (const claimed of names) taken.add(qualified(claimed, file.plugin));
      return [{ name, source: file.source, path: file.path, meta, error, shadowed }];
    });
    const brokenPlugins = this.#plugins().flatMap(({ name, root, fault }): WorkflowRow[] =>
      fault
        ? [{ name, source: 'plugin', path: manifestOf(root), meta: null, error: { message: fault }, shadowed: false }]
        : [],
    );
    return [...rows, ...brokenPlugins];
  }

  /** When called from a plugin, a bare name such as `review` is first looked up as `plugin:review`. */
  find(written: string, plugin?: string): SavedWorkflow {
    const name = written.trim().replace(/^\//, '');
    const files = this.#files();
    const claiming = (wanted: string, fold = (text: string) => text) =>
      files.find((file) =>
        this.#summary(file.path).names.some((own) => fold(qualified(own, file.plugin)) === fold(wanted)),
      );
    const file =
      (plugin && claiming(qualified(name, plugin))) || claiming(name) || claiming(name, (text) => text.toLowerCase());
    if (!file) throw this.#notFound(name, files);
    const { parsed } = readScript(file.path);
    if (!parsed.ok) throw new Problem('script', `${file.path}: ${scriptErrorText(parsed.error)}`);
    return { ...file, name: qualified(parsed.script.meta.name, file.plugin), script: parsed.script };
  }

  stamp(): string {
    return this.#files()
      .map((file) => `${file.plugin}:${stampOfFile(file.path)}`)
      .join();
  }

  forget(): void {
    this.#summaries.clear();
  }

  /** Highest precedence first: project, personal, plugin, bundled. */
  #files(): WorkflowFile[] {
    const personal = personalFolder(this.#places);
    const project = (this.#root === null ? [] : foldersUpToRepository(this.#root)).map((folder) =>
      path.join(folder, '.claude', 'workflows'),
    );
    const filesAt = (locations: string[], source: WorkflowSource, plugin?: string) =>
      [...new Set(locations.flatMap(scriptsAt))].map((file) => ({ source, path: file, ...(plugin && { plugin }) }));
    return [
      ...filesAt(
        project.filter((folder) => folder !== personal),
        'project',
      ),
      ...filesAt([personal], 'personal'),
      ...this.#plugins().flatMap(({ name, workflowPaths }) => filesAt(workflowPaths, 'plugin', name)),
      ...filesAt([bundledFolder(this.#places)], 'bundled'),
    ];
  }

  #summary(file: string): Summary {
    const stamp = stampOfFile(file);
    const kept = this.#summaries.get(file);
    if (kept?.stamp === stamp) return kept;
    const summary = { stamp, ...summarise(file) };
    this.#summaries.set(file, summary);
    return summary;
  }

  #notFound(name: string, files: WorkflowFile[]): Problem {
    const namesake = files.find((file) => baseName(file.path) === name);
    const { meta, error } = namesake ? this.#summary(namesake.path) : { meta: null, error: null };
    if (namesake && error) return new Problem('script', `${namesake.path}: ${scriptErrorText(error)}`);
    const names = [...new Set(this.rows().flatMap((row) => (row.meta ? [row.name] : [])))];
    const more = names.length > MAX_NAMES_SHOWN ? `, and ${names.length - MAX_NAMES_SHOWN} more` : '';
    const hint =
      namesake && meta
        ? `${namesake.path} is named "${qualified(meta.name, namesake.plugin)}" in its meta.`
        : `The saved workflows are: ${names.slice(0, MAX_NAMES_SHOWN).join(', ')}${more}.`;
    // Keep both "not found" and "no workflow with that name": existing scripts test the message for one or the other.
    return new Problem(
      'unknown-workflow',
      `Workflow "${name}" not found: there is no workflow with that name. ${hint}`,
    );
  }
}

function summarise(file: string): Omit<Summary, 'stamp'> {
  const sound = (meta: WorkflowMeta) => ({ meta, error: null, names: [meta.name], isHelper: false });
  const { text, error } = readSource(file);
  const skimmed = skimMeta(text);
  if (skimmed) return sound(skimmed);
  const parsed: ParseResult = error ? { ok: false, error } : parseScript(text);
  if (parsed.ok) return sound(parsed.script.meta);
  const isHelper = text !== '' && !/\b(?:const|let|var)\s+meta\b|\bawait\s+(?:agent|pipeline|parallel)\(/.test(text);
  const declared = /\bname["']?\s*:\s*["'`]([^"'`\n]+)/.exec(text)?.[1];
  return {
    meta: null,
    error: parsed.error,
    names: isHelper ? [] : [baseName(file), ...(declared ? [declared] : [])],
    isHelper,
  };
}

const baseName = (file: string) => path.parse(file).name;
const qualified = (name: string, plugin: string | undefined) => (plugin ? `${plugin}:${name}` : name);
