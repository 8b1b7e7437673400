import type { FileNeed, HistoryUse } from '../rules/need.ts';
import { filterReads } from './filters.ts';

/** What a program does with files, as far as its arguments tell. */
export interface FileUse {
  readOnly: boolean;
  reads: string[];
  /** Arguments that are files only if they exist, such as an option's value. */
  mayRead: string[];
  edits: string[];
  reach?: FileNeed['reach'];
  history?: HistoryUse;
}

/** Read-only whatever their arguments turn out to be. */
export const ALWAYS_READ_ONLY = /^(ls|cat|echo|pwd|head|tail|grep|wc|which|diff|stat|du|cd|true|false)$/;
/** Their arguments are never files. */
export const TAKES_NO_FILES = /^(echo|pwd|which|true|false|printf|export|basename|dirname)$/;
export const WRITERS = /^(rm|rmdir|unlink|mv|cp|ln|install|touch|mkdir|tee|truncate|shred|chmod|chown|dd)$/;
/** An argument of one of these that can't be known may be a file that a rule guards. */
export const READERS =
  /^(ls|cat|head|tail|grep|egrep|fgrep|rg|find|wc|diff|cmp|stat|du|sed|awk|sort|uniq|cut|tac|nl|od|xxd|hexdump|strings|base64|less|more|jq|tar|zip|rsync|source|\.)$/;

const GIT_SHOWS_CONTENT = /^(diff|show|grep|blame|annotate|cat-file|whatchanged|diff-(tree|files|index))$/;
const GIT_LISTS =
  /^(status|log|shortlog|ls-files|ls-tree|rev-parse|rev-list|describe|merge-base|show-ref|name-rev|check-ignore)$/;
const GIT_LISTING_FORMS =
  /^(branch( (-[arv]+|--(all|remotes|verbose|list|show-current|no-color)))*|tag( -l| --list)?|remote( -v)?|stash list|worktree list|reflog)$/;
/** Git takes any unambiguous beginning of a long option. */
const GIT_UNSAFE_OPTION =
  /^(--(ou|op|ext-|textc|filters|no-ind|no-exc|he|show-sig|untracked$|batch-a|submodule=d|recurse-s)|-[^-]*O)/;
const GIT_RAW_OPTION = /^(--(tex|bin|stdin|batch)|-[a-zA-Z]*[aSG])/;
/** With these, the paths after `--` are no limit on what is shown. */
const GIT_WIDENING_OPTION = /^--(full-diff|follow|stdin|batch)/;
const GIT_RESHAPING_OPTION = /^(--(graph|color(?!=never)|word-diff|\w+-prefix|relative|cc|diff-merges)|-[a-zA-Z]*c)/;

const GREP_VALUE_OPTIONS = [
  '--regexp',
  '--file',
  '--include',
  '--exclude',
  '--exclude-dir',
  '--exclude-from',
  '--max-count',
  '--context',
  '--after-context',
  '--before-context',
  '--directories',
  '--devices',
  '--label',
  '--binary-files',
  '--group-separator',
];

const has = (args: string[], option: RegExp) => args.some((arg) => option.test(arg));

function split(args: string[]): { operands: string[]; attached: string[] } {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const before = args.slice(0, end);
  return {
    operands: [...before.filter((arg) => arg === '-' || !arg.startsWith('-')), ...args.slice(end + 1)],
    attached: before.flatMap(attachedValues),
  };
}

/** `--from=x`, `if=x`, `@x`, and `-fx` after any few other letters. */
function attachedValues(arg: string): string[] {
  if (/^--(exclude|exclude-dir|regexp)=/.test(arg)) return [];
  const afterLetters = /^-[a-z0-9]+/i.exec(arg)?.[0].length ?? 0;
  const tails = Array.from({ length: Math.max(0, Math.min(afterLetters, 40) - 1) }, (_, at) => arg.slice(at + 2));
  return [...tails, /^[^=@]*[=@](.+)$/s.exec(arg)?.[1] ?? ''].filter((value) => value !== '');
}

export function fileUseOf(program: string, args: string[]): FileUse {
  if (TAKES_NO_FILES.test(program))
    return { readOnly: ALWAYS_READ_ONLY.test(program), reads: [], mayRead: [], edits: [] };
  const reads = filterReads(program, args);
  if (reads) {
    return { readOnly: true, reads, mayRead: [], edits: [], reach: /^(rg|tree)$/.test(program) ? 'tree' : undefined };
  }
  if (/^([ef]?grep|rg)$/.test(program)) return grepUse(program, args);
  if (program === 'find') return findUse(args);
  if (program === 'git') return gitUse(args);
  const { operands, attached } = split(args);
  if (!ALWAYS_READ_ONLY.test(program)) {
    const reach = /^(cp|mv|rm|tar|zip|rsync)$/.test(program) ? 'tree' : undefined;
    return { readOnly: false, reads: [], mayRead: [...operands, ...attached], edits: editsOf(program, args), reach };
  }
  const isDeep = program === 'du' || (program === 'ls' && has(args, /^(-[^-]*R|--rec)/));
  const followsLinks = program === 'diff' || (isDeep && has(args, /^(-[^-]*L|--der)/));
  return {
    // These read the names of further files from a file.
    readOnly: !has(args, /^--f(i(l(es?0?)?)?)?(=|$)|^--files0-/),
    reads: operands.length === 0 && (program === 'ls' || program === 'du') ? ['.'] : operands,
    mayRead: attached,
    edits: [],
    reach: followsLinks ? 'links' : isDeep ? 'tree' : undefined,
  };
}

function editsOf(program: string, args: string[]): string[] {
  const { operands, attached } = split(args);
  if (program === 'dd') return operands.flatMap((arg) => (arg.startsWith('of=') ? [arg.slice(3)] : []));
  if (program === 'sed' || program === 'perl') return has(args, /^(-[^-]*i|--in)/) ? operands : [];
  if (!WRITERS.test(program)) return [];
  if (!/^(cp|mv|ln|install)$/.test(program)) return operands;
  if (has(args, /^(-[^-]*t|--t)/)) return [...operands, ...attached];
  const sources = operands.slice(0, -1);
  const target = operands.at(-1) ?? '.';
  const copies = sources.map((source) => `${target}/${source.replace(/\/+$/, '').split('/').at(-1)}`);
  return [...(program === 'mv' ? sources : []), ...copies, ...(/^\.\/?$/.test(target) ? [] : [target])];
}

function grepUse(program: string, args: string[]): FileUse {
  const rest: string[] = [];
  const values: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? '';
    const isLong = arg.length > 2 && arg !== '--binary' && GREP_VALUE_OPTIONS.some((option) => option.startsWith(arg));
    const takesValue = !rest.includes('--') && (isLong || /^-[^ABCDdefm-]*[ABCDdefm]$/.test(arg));
    rest.push(arg);
    if (!takesValue) continue;
    const value = args[++at] ?? '';
    if (!/^(-[^-]*e|--regexp|--exclude|--exclude-dir)$/.test(arg)) values.push(value);
  }
  const { operands, attached } = split(rest);
  const files = has(rest, /^(-[^-]*[ef]|--reg|--file(=|$))/) ? operands : operands.slice(1);
  const followsLinks = has(rest, /^(-[^-]*[RS]|--der)/);
  const isDeep = program === 'rg' || followsLinks || has(rest, /^(-[^-]*[rd]|--rec|--di)/);
  return {
    readOnly: program === 'grep',
    reads: files.length === 0 && isDeep ? ['.'] : files,
    mayRead: [...values, ...attached],
    edits: [],
    reach: followsLinks ? 'links' : isDeep ? 'tree' : undefined,
  };
}

function findUse(args: string[]): FileUse {
  const first = args.findIndex((arg) => !/^(-[HLPEXdsx]+|-O\d|--)$/.test(arg));
  const rest = first < 0 ? [] : args.slice(first);
  const end = rest.findIndex((arg) => /^(-.|[(!]$)/.test(arg));
  const starts = end < 0 ? rest : rest.slice(0, end);
  const reads = starts.length > 0 ? starts : ['.'];
  const after = (option: RegExp) => args.filter((_, at) => option.test(args[at - 1] ?? ''));
  return {
    readOnly: !has(args, /^-(exec|ok|delete|fprint|fls|files0|[Df]$)/),
    reads,
    mayRead: after(/^-([ac]?newer|samefile)/),
    edits: [...(args.includes('-delete') ? reads : []), ...after(/^-(fprint|fls)/)],
    reach: has(args, /^-([HLPEXdsx]*L[HLPEXdsx]*|follow)$/) ? 'links' : 'tree',
  };
}

/** Git's arguments from its subcommand on. */
export function afterGitOptions<Word extends string | null>(args: Word[]): Word[] {
  let at = 0;
  while (args[at]?.startsWith('-'))
    at += /^(-[Cc]|--(git-dir|work-tree|namespace|config-env))$/.test(args[at] ?? '') ? 2 : 1;
  return args.slice(at);
}

function gitUse(args: string[]): FileUse {
  const command = afterGitOptions(args);
  const [subcommand = '', ...rest] = command;
  const isPlain = args.slice(0, args.length - command.length).every((arg) => arg === '--no-pager' || arg === '-P');
  const isReading =
    GIT_SHOWS_CONTENT.test(subcommand) || GIT_LISTS.test(subcommand) || GIT_LISTING_FORMS.test(command.join(' '));
  // `git grep --text` prints lines of the files that Fanout has told git to treat as binary.
  const isUnsafe = has(rest, GIT_UNSAFE_OPTION) || (subcommand === 'grep' && has(rest, /^(--unt|--text|-[a-zA-Z]*a)/));
  const showsPatch =
    /^(log|status|stash|reflog)$/.test(subcommand) &&
    has(rest, /^(-[a-zA-Z]*[pcvLU]|--(patch|cc|dd|verb|unif|word-diff|color-w|bin|diff-m|remerge))/);
  const showsContent =
    GIT_SHOWS_CONTENT.test(subcommand) || showsPatch || (subcommand === 'log' && has(rest, /^-[a-zA-Z]*[uSG]/));
  const { operands, attached } = split(rest);
  const inRevisions = operands.flatMap((arg) => /^[^:]*:(?:\d:)?([^/].*)$/s.exec(arg)?.[1] ?? []);
  // These print the lines of a file that need not exist any more.
  const blamed = /^(blame|annotate)$/.test(subcommand) ? operands : [];
  const traced = rest.flatMap((arg, at) => (/^-L./.test(arg) || rest[at - 1] === '-L' ? afterColons(arg) : []));
  return {
    readOnly: isPlain && isReading && !isUnsafe,
    reads: showsContent ? ['.', ...inRevisions, ...blamed, ...traced] : [],
    mayRead: [...operands, ...attached],
    edits: [],
    ...(showsContent && { reach: 'tracked', history: historyUse(subcommand, rest) }),
  };
}

const afterColons = (arg: string) => [...arg.matchAll(/:(?=(.+))/gs)].map(([, rest = '']) => rest);

function historyUse(subcommand: string, args: string[]): HistoryUse {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const options = args.slice(0, end);
  const isSearch = subcommand === 'grep';
  const rawOption = isSearch ? /^--ca/ : GIT_RAW_OPTION;
  return {
    operands: options.filter((arg) => !arg.startsWith('-')),
    paths: has(options, GIT_WIDENING_OPTION) ? [] : args.slice(end + 1),
    isRaw: !/^(status|blame|annotate)$/.test(subcommand) && has(options, rawOption),
    isSearch,
    isReshaped: isSearch || has(options, GIT_RESHAPING_OPTION),
  };
}
