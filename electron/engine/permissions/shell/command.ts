import { namesOf, statOf } from '../../system/paths.ts';
import type { Need } from '../rules/need.ts';
import { afterGitOptions, ALWAYS_READ_ONLY, fileUseOf, READERS, WRITERS } from './programs.ts';
import { type Arg, underCwd } from './words.ts';
import { programOf } from './wrappers.ts';

/** Where a command runs. After a `cd` that may not have happened there are several folders; `null` if unknown. */
export interface ShellPlace {
  workspace: string;
  cwds: string[] | null;
  implied: boolean;
}

const PRINTS_NO_CONTENT = /^(ls|find|wc|stat|du|source|\.)$/;
const STREAMS = /^\/dev\/(null|stdin|stdout|stderr)$/;

export function fileNeeds(kind: 'read' | 'edit', file: Arg, { cwds, implied }: ShellPlace): Need[] {
  if (file !== null && STREAMS.test(file)) return [];
  const from = file?.startsWith('/') ? ['/'] : cwds;
  // `/proc/self` is another process for the command than for us.
  if (file === null || !from || /^\/+(proc\/+(thread-)?self|dev\/+fd)\//.test(file))
    return [{ kind: 'unknown', of: kind, implied }];
  return from.map((cwd) => ({ kind, implied, tool: 'Bash', path: underCwd(cwd, file) }));
}

/**
 * The forms that deny rules are matched against, so that `/bin/RM x` counts as `rm x` and `git -C a push` as `git
 * push`.
 */
function disguisesOf([name, ...args]: Arg[]): Arg[][] {
  if (name === null || name === undefined) return [[null]];
  const program = programOf(name);
  return [[name, ...args], [program, ...args], ...(program === 'git' ? [[program, ...afterGitOptions(args)]] : [])];
}

/** Git's arguments without a `-C` that only names the workspace, where the command is anyway. */
function withoutOwnFolder(args: string[], { workspace, cwds }: ShellPlace): string[] {
  const at = args[0] === '--no-pager' ? 1 : 0;
  const folder = args[at] === '-C' ? args[at + 1] : undefined;
  if (!folder || !cwds?.every((cwd) => cwd === workspace)) return args;
  return namesOf(underCwd(workspace, folder)).real === namesOf(workspace).real ? args.toSpliced(at, 2) : args;
}

/** One simple command, and the files that it names. It `isPlain` if no variable is set for it. */
export function commandNeeds(
  argv: Arg[],
  written: { spellings: string[]; isPlain: boolean; hasGlob: boolean },
  place: ShellPlace,
): Need[] {
  const [name, ...args] = argv;
  const program = programOf(name);
  const known = args.filter((arg) => arg !== null);
  const isKnown = known.length === args.length;
  const judged = program === 'git' ? withoutOwnFolder(known, place) : known;
  const use = fileUseOf(program === 'echo' && written.hasGlob ? 'stat' : program, judged);
  const inner = { ...place, implied: true };
  const isUnshown = use.reach !== 'tracked' && (!READERS.test(program) || PRINTS_NO_CONTENT.test(program));
  const needsOf = (kind: 'read' | 'edit', files: Arg[]) =>
    files
      .flatMap((file) => fileNeeds(kind, file, inner))
      .map((need) => ('path' in need ? { ...need, reach: use.reach, isUnshown } : need));
  const isFileProgram = READERS.test(program) || WRITERS.test(program);
  const reads = [
    ...needsOf('read', isKnown || !isFileProgram ? use.reads : [...use.reads, null]),
    ...needsOf('read', use.mayRead).filter((need) => ('path' in need ? statOf(need.path, 'keep') : isFileProgram)),
  ];
  const edits = needsOf('edit', isKnown || !WRITERS.test(program) ? use.edits : [...use.edits, null]);
  // A repository further down has its own configuration, which an agent may have written, and git runs what that names.
  const isOwnRepository = program !== 'git' || (place.cwds?.every((cwd) => cwd === place.workspace) ?? false);
  const readOnly =
    written.isPlain &&
    name === program &&
    use.readOnly &&
    isOwnRepository &&
    (isKnown || ALWAYS_READ_ONLY.test(program));
  const paths = reads.filter((need) => 'path' in need);
  if (paths[0] && use.history) paths[0].history = use.history;
  const forms = disguisesOf(argv);
  const command: Need = {
    kind: 'command',
    implied: place.implied,
    spellings: written.spellings,
    disguises: [...written.spellings, ...forms.map((form) => form.filter((arg) => arg !== null).join(' '))],
    knownBeginnings: forms.flatMap((form) =>
      form.includes(null) ? [[...form.slice(0, form.indexOf(null)), ''].join(' ')] : [],
    ),
    readOnly,
    reads: readOnly && paths.length === reads.length && (isKnown || program === 'echo') ? paths : null,
  };
  return [command, ...reads, ...edits];
}
