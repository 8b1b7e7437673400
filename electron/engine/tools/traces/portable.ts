import { hash } from 'node:crypto';

/** Private-use characters, which ordinary text doesn't hold. */
const ROOT_MARK = '\uE000root\uE000';

const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

function mark(text: string, root: string): string {
  if (!text.includes(root)) return text;
  // With a root of /app, neither src/app nor /apple names it. In JSON text, a path may follow an escape such as \n.
  const pattern = String.raw`(?<=^|[^\w.-]|\\[nrt])${RegExp.escape(root)}(?![\w-])`;
  return text.replace(new RegExp(pattern, 'g'), ROOT_MARK);
}

/** JSON text with a mark for the project's path, so that it means the same in a worktree or another checkout. */
export const toPortable = (json: string, root: string): string => mark(json, inJson(root));

export const fromPortable = (json: string, root: string): string => json.replaceAll(ROOT_MARK, () => inJson(root));

/** A hash of `text` that is the same wherever the project is. */
export const digestOf = (text: string, root: string): string => hash('sha256', mark(text, root), 'base64url');
