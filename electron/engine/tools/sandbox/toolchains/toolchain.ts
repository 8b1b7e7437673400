/** What a toolchain knows of the user and the command when it plans its home. */
export interface ToolchainSetting {
  env: Record<string, string>;
  userHome: string;
  script: string;
  cwd: string;
  proxyPort: number | undefined;
  /** The text of a file, or nothing if it is missing or hidden from the command. */
  read: (file: string) => string;
}

/** A folder of the user's that is reproduced in a private home. */
export interface Seed {
  from: string;
  /** A path from the top of the private home. */
  to: string;
  /**
   * What becomes of an entry, given its path within `from`. A link costs no space but is read-only in the sandbox, so
   * whatever the tool rewrites must be a copy. A folder that is copied is entered.
   */
  treat: (name: string) => 'link' | 'copy' | 'skip';
}

export interface HomePlan {
  /** The user's files to link to, by their paths in the private home. */
  links: Record<string, string>;
  /** Texts to write, likewise. */
  files?: Record<string, string>;
  /** What the user has already downloaded. */
  seeds: Seed[];
  env: (home: string) => Record<string, string>;
}

/** A tool that must write to a folder in the user's home, and is given a private one in its place. */
export interface Toolchain {
  name: string;
  /** A command line that matches, or a project with one of `manifests`, is likely to run the tool. */
  program: RegExp;
  manifests: string[];
  /** Who may use one home: all of a project's commands, those in one workspace, or one command at a time. */
  sharing: 'project' | 'workspace' | 'exclusive';
  plan: (surroundings: ToolchainSetting) => HomePlan;
}
