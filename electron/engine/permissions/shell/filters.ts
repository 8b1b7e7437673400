// The read-only forms of programs that can also write files or start other programs. Each lists the options that it may
// have, in full. With any other, or an abbreviation, the command needs permission like any other.

interface Options {
  /** One-letter options without a value, and those with one. */
  letters: string;
  valueLetters: string;
  long?: string;
  valueLong?: string;
  /** Whether an option may follow an operand. On macOS, `uniq a -c` writes a file named `-c`. */
  mixes?: boolean;
  /** A letter's value is always the next argument. `tree` goes on with the letters, so `tree -Lo 1 x` writes to x. */
  detaches?: boolean;
}

interface Parsed {
  operands: string[];
  /** Each option, as `-n` or `--quiet`, with its value. */
  given: [option: string, value: string][];
}

interface Filter extends Options {
  /** The files that it reads, or `undefined` if these arguments do more than read. */
  files: (parsed: Parsed) => string[] | undefined;
}

/** A line number, the last line, or a pattern with no slash in it. */
const ADDRESS = String.raw`(\d+|\$|/([^/\\\n]|\\[^/\n])*/)`;
const PRINT = String.raw` *(${ADDRESS}(,(${ADDRESS}|\+\d+))? *!? *)?[pqd=]`;
const PRINTS_LINES = new RegExp(`^${PRINT}( *;${PRINT})*;?$`);

const valuesOf = ({ given }: Parsed, option: RegExp) =>
  given.flatMap(([name, value]) => (option.test(name) ? value : []));
const orHere = (files: string[]) => (files.length > 0 ? files : ['.']);

const FILTERS: Record<string, Filter> = {
  rg: {
    letters: '0abcFHhIilNnoPqSsUuvwx',
    valueLetters: 'ABCdegMmTt',
    long: `files files-with-matches files-without-match count count-matches line-number no-line-number ignore-case
      smart-case case-sensitive fixed-strings word-regexp invert-match only-matching multiline multiline-dotall pcre2
      hidden no-ignore heading no-heading with-filename no-filename column no-messages json vimgrep trim quiet`,
    valueLong:
      'regexp glob iglob type type-not context after-context before-context max-count max-depth max-columns color sort',
    mixes: true,
    files: (parsed) => orHere(parsed.operands.slice(valuesOf(parsed, /^(-e|--regexp|--files)$/).length > 0 ? 0 : 1)),
  },
  sed: {
    letters: 'nEr',
    valueLetters: 'e',
    long: 'quiet',
    files(parsed) {
      const named = valuesOf(parsed, /^-e$/);
      const scripts = named.length > 0 ? named : parsed.operands.slice(0, 1);
      return scripts.every((script) => PRINTS_LINES.test(script))
        ? parsed.operands.slice(named.length > 0 ? 0 : 1)
        : undefined;
    },
  },
  sort: {
    letters: 'bCcdfghiMnrsuVz',
    valueLetters: 'kt',
    long: 'reverse unique numeric-sort human-numeric-sort version-sort ignore-case stable',
    valueLong: 'key field-separator',
    files: ({ operands }) => operands,
  },
  uniq: {
    letters: 'cdiu',
    valueLetters: 'fsw',
    long: 'count repeated unique ignore-case',
    // A second operand is the file to write.
    files: ({ operands }) => (operands.length <= 1 ? operands : undefined),
  },
  cut: {
    letters: 'ns',
    valueLetters: 'bcdf',
    long: 'complement only-delimited',
    valueLong: 'bytes characters delimiter fields output-delimiter',
    files: ({ operands }) => operands,
  },
  nl: { letters: 'p', valueLetters: 'binsvw', files: ({ operands }) => operands },
  jq: {
    letters: 'aceMnjRrSs',
    valueLetters: '',
    long: 'raw-output compact-output slurp sort-keys exit-status null-input raw-input tab',
    mixes: true,
    // A filter can load a file as a module.
    files: ({ operands: [filter = '', ...files] }) =>
      /(?<![.\w])(import|include)\b|modulemeta/.test(filter) ? undefined : files,
  },
  tree: {
    letters: 'aCDdFfhinprst',
    valueLetters: 'ILP',
    long: 'dirsfirst gitignore noreport prune du',
    valueLong: 'filelimit charset',
    mixes: true,
    detaches: true,
    files: ({ operands }) => orHere(operands),
  },
};

/** The files and folders that a command reads, if it is one of these programs in a read-only form. */
export function filterReads(program: string, args: string[]): string[] | undefined {
  const filter = Object.hasOwn(FILTERS, program) ? FILTERS[program] : undefined;
  const parsed = filter && parseOptions(args, filter);
  return parsed && filter.files(parsed);
}

function parseOptions(args: string[], options: Options): Parsed | undefined {
  const parsed: Parsed = { operands: [], given: [] };
  const rest = args.values();
  for (const arg of rest) {
    const isOption = arg.startsWith('-') && arg !== '-';
    if (isOption && parsed.operands.length > 0 && !options.mixes) return undefined;
    if (arg === '--') return { ...parsed, operands: [...parsed.operands, ...rest] };
    const given = isOption ? optionsIn(arg, options, () => rest.next().value ?? '') : [];
    if (!given) return undefined;
    parsed.given.push(...given);
    if (!isOption) parsed.operands.push(arg);
  }
  return parsed;
}

function optionsIn(arg: string, options: Options, next: () => string): Parsed['given'] | undefined {
  const [, name, value] = /^--([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
  if (name !== undefined) {
    const isIn = (names = '') => names.split(/\s+/).includes(name);
    if (isIn(options.valueLong)) return [[`--${name}`, value ?? next()]];
    return isIn(options.long) && value === undefined ? [[arg, '']] : undefined;
  }
  const letters = arg.slice(1);
  const at = letters.split('').findIndex((letter) => !options.letters.includes(letter));
  if (at === -1) return [[arg, '']];
  const [letter, attached] = [letters.charAt(at), letters.slice(at + 1)];
  if (!options.valueLetters.includes(letter) || (attached !== '' && options.detaches)) return undefined;
  return [[`-${letter}`, attached || next()]];
}
