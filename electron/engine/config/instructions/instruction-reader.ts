import path from 'node:path';
import { messageOf } from '../../../../shared/problem.ts';
import { resolvePath, statOf } from '../../system/paths.ts';
import { readText } from '../files.ts';
import { type Findings, noFindings } from '../settings/layers.ts';
import { admit, type FileAccess, type FileOrigin, portableName } from './file-access.ts';
import { splitFrontmatter } from './frontmatter.ts';
import { importsIn, looksLikeFile } from './imports.ts';
import { patternsIn } from './rule-paths.ts';

/** One file's instructions. `text` is what a model is given, under a heading that names the file. */
export interface InstructionFile {
  path: string;
  text: string;
  importedBy?: string;
}

/** A file and all that it imports. A rule with `patterns` applies only to the files that they cover. */
export interface Reading {
  files: InstructionFile[];
  patterns: string[];
}

export interface InstructionSource extends FileOrigin {
  path: string;
  isRule?: boolean;
}

/** Reads instruction files with their imports, and notes what it had to leave out. */
export class InstructionReader {
  readonly findings: Findings = noFindings();
  /** Every path that an import named, whether or not it exists. */
  readonly imports = new Set<string>();
  readonly #access: FileAccess;

  constructor(access: FileAccess) {
    this.#access = access;
  }

  read(source: InstructionSource): Reading {
    const reading: Reading = { files: [], patterns: [] };
    this.#add(source, reading, new Set());
    return reading;
  }

  #add(source: InstructionSource, reading: Reading, seen: Set<string>, importedBy?: string): void {
    const file = this.#open(source, seen);
    if (!file) return;
    const { fields, body } = source.isRule ? splitFrontmatter(file.text) : { fields: undefined, body: file.text };
    if (fields) reading.patterns = patternsIn(fields.get('paths'));
    const text = `Contents of ${portableName(source.path, this.#access)}:\n\n${body}`;
    if (body !== '') reading.files.push({ path: file.real, text, ...(importedBy && { importedBy }) });
    // In source code and data, an `@` is a decorator or a package's scope.
    if (!/(\.(md|mdc|markdown|txt)|[\\/]\.?[^.\\/]+)$/i.test(source.path)) return;
    for (const written of importsIn(body)) {
      const target = path.resolve(resolvePath(path.dirname(file.real), written, this.#access.places.userHome));
      this.imports.add(target);
      if (statOf(target)?.isFile()) {
        this.#add({ path: target, isProject: source.isProject, isImport: true }, reading, seen, source.path);
      } else if (looksLikeFile(written)) {
        this.findings.unsupported.push(`${source.path} imports ${written}, which is not a file.`);
      }
    }
  }

  #open(source: InstructionSource, seen: Set<string>): { real: string; text: string } | undefined {
    try {
      const real = admit(source.path, source, this.#access, this.findings);
      if (real === undefined || seen.has(real)) return undefined;
      seen.add(real);
      return { real, text: (readText(real) ?? '').replace(/\r\n?/g, '\n').trim() };
    } catch (error) {
      const fault = `${source.path} can't be read: ${messageOf(error)}.`;
      // An import may name a picture, and a link may dangle. Neither is worth stopping every run for.
      const isLost = /\.md$/i.test(source.path) && statOf(source.path) !== undefined;
      if (isLost) this.findings.errors.push(`${fault} Agents would work without its instructions.`);
      else this.findings.unsupported.push(fault);
      return undefined;
    }
  }
}
