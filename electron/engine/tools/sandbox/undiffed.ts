import path from 'node:path';
import { parseRule } from '../../permissions/rules/rule.ts';
import { hasSecretName } from '../../permissions/secrets/secret-files.ts';
import { isInside, realPath, statOf } from '../../system/paths.ts';
import type { ToolPorts } from '../tool.ts';

const SECRET_FILES = `.env .env[._-]* .envrc *.env .dev.vars *.key *.pem *.p8 *.ppk *.p12 *.pfx *.jks *.keystore
  id_rsa id_dsa id_ecdsa id_ed25519 id_*_sk .envrc[._-]* .npmrc .npmrc.* .yarnrc.yml .yarnrc.yml.* .netrc .pgpass .pypirc
  .git-credentials credentials credentials.json .credentials.json service*account*.json`.split(/\s+/);
const EXAMPLES = ['example', 'sample', 'template', 'dist'].flatMap((word) => [`.env*.${word}`, `${word}.env`]);
/** A patch's heading, and its lines up to the next patch or commit. */
const PATCH =
  /^(diff --git "?a\/(.+?)"? "?b\/(.+?)"?\n)(?:(?!diff --|commit |[0-9a-f]{7,} )[^\n]+\n?|\n(?=literal ))*/gm;

/**
 * Git attributes under which a diff says only that a secret or denied file differs. History holds such files even
 * after they have been deleted, where the sandbox has nothing to hide.
 */
export function undiffedAttributes(
  { settings, places }: Pick<ToolPorts, 'settings' | 'places'>,
  top: string,
): string[] {
  const denied = [...settings().deny, ...settings().ask].map(parseRule).flatMap(({ tool, pattern }) => {
    const inside = tool === 'Read' && pattern !== null ? withinRepository(pattern, top, places.userHome) : '';
    const anywhere = `**/${inside.replace(/^(\.{0,2}\/)+|\/(\*\*)?$/g, '').replace(/\s/g, '?')}`;
    return inside === '' ? [] : [anywhere, `${anywhere}/**`];
  });
  return [
    ...SECRET_FILES.map((pattern) => `${inAnyCase(pattern)} -diff`),
    ...EXAMPLES.map((pattern) => `${pattern} !diff`),
    ...denied.map((pattern) => `${inAnyCase(pattern)} -diff`),
  ];
}

/** A pattern that starts from the disk's root or the home folder, from the repository's top. Empty if it is elsewhere. */
function withinRepository(pattern: string, top: string, userHome: string): string {
  if (!/^(~|\/)\//.test(pattern)) return pattern;
  const segments = pattern.slice(2).split('/');
  const wild = [...segments, '*'].findIndex((segment) => /[*?[\\]/.test(segment));
  const start = realPath(path.join(pattern.startsWith('~') ? userHome : '/', ...segments.slice(0, wild)));
  if (isInside(start, top)) return segments.at(-1) ?? '';
  return isInside(top, start) ? [...path.relative(top, start).split(path.sep), ...segments.slice(wild)].join('/') : '';
}

/** Deny rules ignore letter case, and git's patterns don't. */
const inAnyCase = (pattern: string) =>
  pattern.replace(/\\.|\[[^\]]*\]|([a-z])/gi, (whole, letter?: string) =>
    letter ? `[${letter.toLowerCase()}${letter.toUpperCase()}]` : whole,
  );

/**
 * Takes the lines of closed files out of the patches in a command's output. Attributes alone can't, since `--text` and
 * a project's own `.gitattributes` overrule them.
 */
export function withoutClosedPatches(output: string, top: string, mayRead: (file: string) => boolean): string {
  const isClosed = (name: string) => {
    const file = path.resolve(top, name);
    return !mayRead(file) || (!statOf(file) && hasSecretName(path.basename(name)));
  };
  return output.replace(PATCH, (patch, heading: string, before: string, after: string) =>
    isClosed(before) || isClosed(after) ? `${heading}[Hidden: the file is denied or holds secrets]\n` : patch,
  );
}
