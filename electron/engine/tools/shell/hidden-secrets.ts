import path from 'node:path';
import { parseEnv } from 'node:util';
import { commandEnv } from '../../permissions/secrets/child-env.ts';
import type { Need } from '../../permissions/rules/need.ts';
import { textOfSecretFile } from '../../permissions/secrets/secret-files.ts';
import { looksSecret, passwordIn } from '../../permissions/secrets/secret-values.ts';
import { shellQuote } from '../../system/shell-quote.ts';
import type { ToolPorts } from '../tool.ts';

const HIDDEN_SECRET = '[secret hidden by Fanout]';

/** A short value, or a plain word such as "postgres", would be found all over ordinary output. */
const isDistinct = (value: string) => value.length >= 16 || (value.length >= 6 && !/^([a-z]+|\d+)$/.test(value));
/** A line of a key's body, or a value that looks made by a machine whatever it is called. */
const RANDOM_TEXT = /^(?=.*\d)(?=.*[a-z])[\w+/=-]{20,}$/i;
const ASSIGNMENT = /^((?:export\s+)?([^\s=#]+)\s*=\s*)(\S.*)$/;

/**
 * Masks in a command's output the values of secret variables and what the files of secrets hold. So a test run can
 * load `.env`, and the model doesn't see it if the tests print it.
 */
export function hideSecrets(output: string, variables: [string, string][], files: string[]): string {
  return applyMasks(output, masksFor(variables, files));
}

/** Each secret text, with what is shown in its place. */
export function masksFor(variables: [string, string][], files: string[]): Map<string, string> {
  const masks = new Map<string, string>();
  const hideValue = (value: string) => {
    for (const part of [value, passwordIn(value) ?? '', ...value.split(/\r?\n/)]) {
      if (isDistinct(part) && !/^-----.*-----$/.test(part)) masks.set(part, HIDDEN_SECRET);
    }
  };
  for (const [, value] of variables) hideValue(value);
  for (const text of files.map((file) => textOfSecretFile(file).replace(/^\uFEFF/, ''))) {
    for (const [name, value = ''] of Object.entries(parseEnv(text))) {
      if (looksSecret(name, value) || RANDOM_TEXT.test(value)) hideValue(value);
    }
    for (const line of text.split('\n').map((each) => each.trim())) {
      const [, start = '', name = '', value = ''] = ASSIGNMENT.exec(line) ?? [];
      if (RANDOM_TEXT.test(line) && !/=[^=]/.test(line)) hideValue(line);
      // A short value is masked only as part of its whole line, such as `PIN=1234`, so that other output is left alone.
      else if (looksSecret(name, value) || isDistinct(value)) masks.set(line, start + HIDDEN_SECRET);
    }
  }
  return masks;
}

export function applyMasks(output: string, masks: Map<string, string>): string {
  const found = [...masks.keys()].filter((secret) => output.includes(secret)).sort((a, b) => b.length - a.length);
  if (found.length === 0) return output;
  const anyOf = found.map((secret) => RegExp.escape(secret)).join('|');
  return output.replace(new RegExp(anyOf, 'g'), (secret) => masks.get(secret) ?? HIDDEN_SECRET);
}

/** Shell code that makes a recursive `grep` or `rg` pass over these files, where it would otherwise fail on a hidden one. */
export function searchesWithout(files: string[], needs: Need[]): string {
  const names = new Set(files.map((file) => path.basename(file)));
  // An exclusion goes by name, and would also drop a file of that name which the command was allowed to read.
  for (const need of needs) if (need.kind === 'read' && !need.isUnshown) names.delete(path.basename(need.path));
  const options = (start: string) => [...names].map((name) => shellQuote(start + name.replace(/[\\*?[{]/g, '\\$&')));
  const usesRipgrep = needs.some(
    (need) => need.kind === 'command' && need.disguises.some((text) => /^rg( |$)/.test(text)),
  );
  // Unsorted, ripgrep gives its files in another order each time, and a result that rests on it could never be reused.
  const ripgrep = usesRipgrep ? withOptions('rg', ['--sort=path', ...options('--glob=!')]) : '';
  return (names.size > 0 ? withOptions('grep', options('--exclude=')) : '') + ripgrep;
}

function withOptions(program: string, options: string[]): string {
  // The last option that matches a name decides, so these follow any `--include`, and come before a `--`.
  return `${program}() { local n=0 a; for a; do [ "$a" = -- ] && break; n=$((n+1)); done; command ${program} "\${@:1:n}" ${options.join(' ')} "\${@:n+1}"; }; `;
}

/** Hooks and MCP servers get the user's secret variables, so what they say is masked before the model sees it. */
export function hideSecretVariables(
  text: string,
  { env, settings }: Pick<ToolPorts, 'env' | 'settings'>,
  own: Record<string, string> = {},
): string {
  const given = [
    ...commandEnv(env, settings(), []).secrets,
    ...Object.entries(own).filter((entry) => looksSecret(...entry)),
  ];
  return hideSecrets(text, given, []);
}
