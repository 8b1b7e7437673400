/**
 * One thing that a tool call would do. An `implied` need is seen inside another, such as a file named to a command:
 * it can be denied or asked about, but needs no permission of its own.
 */
export type Need =
  | CommandNeed
  | FileNeed
  | UnknownNeed
  | PhraseNeed
  | { kind: 'fetch'; host: string }
  | { kind: 'tool'; name: string };

export interface CommandNeed {
  kind: 'command';
  implied: boolean;
  /**
   * The forms that an allow rule may match: first the command as written, then simpler ones, such as `ls` for `nice
   * ls`.
   */
  spellings: string[];
  /** The wider set of forms that a deny or ask rule may match, such as `rm x` for `/bin/RM x`. */
  disguises: string[];
  /** The fixed start of a command whose rest is only known when it runs, such as `git ` for `git $ACTION`. */
  knownBeginnings: string[];
  readOnly: boolean;
  /** Every path that a read-only command reads; `null` if it is not read-only or they can't all be known. */
  reads: FileNeed[] | null;
}

export interface FileNeed {
  kind: 'read' | 'edit';
  implied: boolean;
  tool: string;
  /** Absolute, but with any `..` left in, since that applies after links. */
  path: string;
  /**
   * How much of a folder is touched. `tree`: all under it. `links`: also the targets of its symlinks. `tracked`: what
   * git tracks.
   */
  reach?: 'tree' | 'links' | 'tracked';
  /** The command uses the file without printing its contents, as `ls .env` and `source .env` do. */
  isUnshown?: boolean;
  /** Set on the folder of a git command that can print what files once held. */
  history?: HistoryUse;
}

/** How a git command reads history, as far as its arguments tell. */
export interface HistoryUse {
  /** Any of these may name a commit, a tree or a blob. */
  operands: string[];
  /** The paths that it keeps to. Empty for all. */
  paths: string[];
  /** It prints or searches files even if their attributes say not to, as `--text` and `-S` do. */
  isRaw: boolean;
  /** It is `git grep`, which searches any commit that it names. */
  isSearch: boolean;
  /** Its patches don't have the usual form, so Fanout could not take a file's lines out of them. */
  isReshaped: boolean;
}

/** A part of a command line that holds an operator, such as `echo x > log`. Only deny and ask rules are matched against it. */
export interface PhraseNeed {
  kind: 'phrase';
  texts: string[];
  /** It is a redirect to a file that is only known once the shell runs. */
  hasUnknownTarget: boolean;
}

/** A command or file that can't be known before the shell runs. */
export interface UnknownNeed {
  kind: 'unknown';
  implied: boolean;
  of: 'command' | 'read' | 'edit' | 'syntax';
}

export function isReadOnly(need: Need): boolean {
  switch (need.kind) {
    case 'command':
      return need.implied || need.readOnly;
    case 'unknown':
      return need.of === 'read';
    case 'tool':
      return need.name === 'WebSearch';
    case 'edit':
      return false;
    case 'read':
    case 'phrase':
    case 'fetch':
      return true;
  }
}
