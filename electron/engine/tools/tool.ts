import { z } from 'zod';
import { faultsText, PLAIN_WORDS } from '../../../shared/checked.ts';
import { firstLine } from '../../../shared/format.ts';
import { Problem } from '../../../shared/problem.ts';
import type { ApprovalRequest } from '../../../shared/protocol/approval.ts';
import type { Env, Places } from '../config/places.ts';
import type { Settings } from '../config/settings/settings-shape.ts';
import type { ResolvedModel, ToolSpec } from '../models/contract.ts';
import type { Models } from '../models/models.ts';
import type { Permissions, Scope, ToolUse } from '../permissions/contract.ts';
import { isRecord } from '../../../shared/json.ts';
import { unquoteFields } from '../script/schema/unquote-fields.ts';
import type { Db } from '../store/database.ts';
import { resolvePath } from '../system/paths.ts';
import type { SeenFiles } from './files/seen-files.ts';
import type { Worktree } from './worktrees/worktrees.ts';
import type { ProjectConfig } from '../config/project-config.ts';
import type { Media } from '../../../shared/protocol/media.ts';
import type { CommandChanges } from './changes/command-changes.ts';
import type { Recorder } from './traces/recorder.ts';

export interface ToolPorts {
  root: string;
  db: Db;
  places: Places;
  env: Env;
  settings: () => Settings;
  permissions: Permissions;
  setup: Pick<ProjectConfig, 'instructionsFor' | 'skills'>;
  models: Pick<Models, 'search' | 'hasSearch' | 'keyring' | 'secrets' | 'clock'>;
  /** Called when the project has something new to tell the user, such as a path that was set aside. */
  onNotice?: () => void;
}

/** What one agent's or conversation's calls have in common. */
export interface Caller {
  ports: ToolPorts;
  scope: Scope;
  /** A script's own steps have none. */
  model?: ResolvedModel;
  worktree?: Worktree;
  seen: SeenFiles;
  /** Records what a hook changes in the project. */
  recorded?: CommandChanges;
  /** Notes what each call sees and writes. */
  recorder?: Recorder;
  /** The call is a script's, and not a model's. */
  isStep?: boolean;
}

export interface ToolContext extends Caller {
  signal: AbortSignal;
  /** For what a running call turns out to need, such as a redirect. Throws if it is denied. */
  permitFetch(url: string): Promise<void>;
}

type Input = Record<string, unknown>;
type Detail = ApprovalRequest['detail'];

/** Text, or text that comes with pictures or PDFs. */
export type ToolOutput = string | { content: string; media?: Media[] };

/** A call whose input is valid. `input` is what rules and hooks see. */
export interface PreparedCall {
  input: Input;
  describe(): Promise<Detail>;
  sandbox(): Promise<ToolUse['sandbox']>;
  /** Throws a `Problem` for the model to act on. */
  run(readOnly: boolean): Promise<ToolOutput>;
}

export interface Tool {
  spec: ToolSpec;
  /** What the model is told, where that depends on the settings. */
  descriptionFor?: (settings: Settings) => string;
  /** Throws for input with a field that the tool would ignore. */
  checkFields?: (input: unknown) => void;
  /** Never changes anything, so it may run beside others, and read-only agents get it. */
  reads: boolean;
  prepare(input: unknown, context: ToolContext): PreparedCall;
}

interface Definition<Parsed> {
  name: string;
  description: string;
  descriptionFor?: Tool['descriptionFor'];
  reads: boolean;
  input: z.ZodType<Parsed>;
  /** Makes paths absolute, so that the permission check and the tool mean the same file. */
  locate?: (input: Parsed, caller: Caller) => Parsed;
  describe: (input: Parsed, context: ToolContext) => Detail | Promise<Detail>;
  sandbox?: (input: Parsed, context: ToolContext) => Promise<ToolUse['sandbox']>;
  /** `readOnly` is what the permission check made of this call. */
  run: (input: Parsed, context: ToolContext, readOnly: boolean) => Promise<ToolOutput>;
}

export function defineTool<Parsed extends Input>(definition: Definition<Parsed>): Tool {
  const { name, description, reads } = definition;
  const spec = specOf(name, description, definition.input);
  return {
    spec,
    reads,
    descriptionFor: definition.descriptionFor,
    checkFields: (raw) => refuseUnknownFields(spec, raw),
    prepare(raw, context) {
      const parsed = parseInput(name, definition.input, unquoteInput(spec, raw));
      const input = definition.locate?.(parsed, context) ?? parsed;
      return {
        input,
        describe: async () => definition.describe(input, context),
        sandbox: async () => definition.sandbox?.(input, context),
        run: (readOnly) => definition.run(input, context, readOnly),
      };
    },
  };
}

export function specOf(name: string, description: string, input: z.ZodType): ToolSpec {
  const { $schema: _dialect, ...inputSchema } = z.toJSONSchema(input, { io: 'input' });
  return { name, description, inputSchema };
}

/** Some models quote every number and boolean. Only a field that names one type is unquoted, so text always stays text. */
export function unquoteInput({ inputSchema }: ToolSpec, raw: unknown): unknown {
  const fields = Object.entries(isRecord(inputSchema.properties) ? inputSchema.properties : {});
  const typed = fields.filter(
    ([, field]) => isRecord(field) && typeof field.type === 'string' && field.type !== 'string',
  );
  return unquoteFields({ ...inputSchema, properties: Object.fromEntries(typed) }, raw);
}

/** Models add these from habit. The first two only say what the call is for, and Grep always numbers its lines. */
const HARMLESS_FIELDS = ['description', 'title', '-n'];

/** A field that is ignored would leave the model sure of something that never happened, such as `run_in_background`. */
export function refuseUnknownFields({ name, inputSchema }: ToolSpec, raw: unknown): void {
  const known = Object.keys(isRecord(inputSchema.properties) ? inputSchema.properties : {});
  // An empty value asks for nothing.
  const unknown = Object.entries(isRecord(raw) ? raw : {})
    .filter(
      ([key, value]) =>
        !known.includes(key) &&
        !HARMLESS_FIELDS.includes(key) &&
        ![null, undefined, false, ''].some((empty) => empty === value),
    )
    .map(([key]) => key);
  if (unknown.length === 0) return;
  const fault = `${name} has no parameter ${firstLine(unknown.join(', '))}, so nothing was done.`;
  throw new Problem('tool-input', `${fault} It takes ${known.join(', ')}.`);
}

export function parseInput<Parsed>(tool: string, schema: z.ZodType<Parsed>, raw: unknown): Parsed {
  const parsed = schema.safeParse(raw, PLAIN_WORDS);
  if (parsed.success) return parsed.data;
  throw new Problem('tool-input', `${tool} was called wrongly. ${faultsText(parsed.error)}`);
}

/** An argument that reaches the system, which ends text at a NUL. */
export const Argument = z.string().refine((text) => text !== '' && !text.includes('\0'), 'is empty or holds a NUL');

export const Count = z.number().refine((value) => Number.isSafeInteger(value) && value >= 0, 'must be 0, 1, 2…');

export function absolutePath(written: string, { scope, ports }: Caller): string {
  return resolvePath(scope.workspace, written, ports.places.userHome);
}

export function locateFile<Parsed extends { file_path: string }>(input: Parsed, caller: Caller): Parsed {
  return { ...input, file_path: absolutePath(input.file_path, caller) };
}
