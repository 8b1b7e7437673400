/** The programs whose output follows from their arguments and the files that those name. */
const PROGRAM = 'cat|head|tail|wc|grep|rg|sed|sort|uniq|cut|nl|ls|find';
/** Nothing in it is expanded, but for a `*`. */
const WORD = String.raw`(?:[\w./:,=+@%^*-]|'[^']*'|"(?:[^"$\x60\\]|\\.)*")+`;
const SIMPLE = String.raw`((?:${PROGRAM})(?: +${WORD})*?)(?: +2>(?:&1|/dev/null))?`;
const NEXT = new RegExp(String.raw` *${SIMPLE} *(?:\|\|?|&&|;|$)`, 'gy');
const MAX_LENGTH = 2000;

/** The options with which one of them also depends on the time, on chance, or on files that it doesn't name. */
const UNSTEADY: Record<string, RegExp> = {
  ls: /^-(?![1aAR]+$)/,
  find: /^-(?!(i?name|i?path|type|m(ax|in)depth|not|o|a|prune|print|empty)$)/,
  tail: /^(-[^-]*[fF]|--f)/,
};

/**
 * The programs of a command line that only prints what is in the files that it names, such as `grep -n x a.ts | head`.
 * Gives nothing for any other.
 */
export function plainPrograms(line: string): string[] | undefined {
  if (line.length > MAX_LENGTH) return undefined;
  const parts = [...line.matchAll(NEXT)];
  if (parts.map(([text]) => text).join('') !== line) return undefined;
  const commands = parts.map(([, text = '']) => text.replace(/["']/g, '').split(' '));
  const isSteady = commands.every(([program = '', ...args]) => !args.some((arg) => UNSTEADY[program]?.test(arg)));
  return isSteady ? commands.map(([program = '']) => program) : undefined;
}
