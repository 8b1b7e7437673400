import { stripVTControlCharacters } from 'node:util';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** One Ctrl+C can arrive several times: from the terminal, and passed on by npm and by the launcher. */
const SAME_SIGNAL_MS = 1000;
const ERASE_LINE = '\r\u001b[2K';
const UNSAFE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

export const EXIT = { completed: 0, failed: 1, refused: 2, withFailures: 3, paused: 4, stopped: 130 } as const;

/** Models, tools and scripts wrote much of what is printed, and must not move the cursor or disguise a line. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text).replace(UNSAFE, '');
}

export type Terminal = ReturnType<typeof createTerminal>;

export function createTerminal(host: NodeJS.Process) {
  const { stdout, stderr } = host;
  const isLive = Boolean(stderr.isTTY) && host.env.TERM !== 'dumb';
  let statusLine = '';
  // A reader that leaves early, such as `head`, must not end a run.
  for (const stream of [stdout, stderr]) stream.on('error', () => undefined);

  function write(stream: NodeJS.WriteStream, text: string): void {
    if (statusLine) stderr.write(ERASE_LINE);
    stream.write(text.endsWith('\n') ? text : `${text}\n`);
    if (statusLine) stderr.write(statusLine);
  }

  return {
    isLive,
    printsToScreen: Boolean(stdout.isTTY),
    /** The answer, on standard output. */
    print: (text: string) => write(stdout, plainText(text)),
    printJson(value: unknown): void {
      const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
      write(stdout, JSON.stringify(value, null, 2).replace(UNSAFE, escape));
    },
    /** Progress and errors, on standard error. */
    note: (text: string) => write(stderr, plainText(text)),
    /** One line that is redrawn in place, where there is a screen. Empty text removes it. */
    status(text: string): void {
      if (!isLive) return;
      statusLine = plainText(text)
        .replace(/\s/g, ' ')
        .slice(0, (stderr.columns || 80) - 1);
      stderr.write(ERASE_LINE + statusLine);
    },
    /** `null` where standard input is the keyboard. */
    async pipedInput(): Promise<string | null> {
      const { text } = await import('node:stream/consumers');
      return host.stdin.isTTY ? null : text(host.stdin);
    },
    /** Resolves at the first request to end. A second, later one ends the process at once. */
    interrupted(): Promise<NodeJS.Signals> {
      let firstAt: number | undefined;
      return new Promise((resolve) => {
        for (const signal of SIGNALS) {
          host.on(signal, () => {
            firstAt ??= Date.now();
            if (Date.now() - firstAt > SAME_SIGNAL_MS) host.exit(EXIT.stopped);
            resolve(signal);
          });
        }
      });
    },
    async drain(): Promise<void> {
      await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))));
    },
  };
}
