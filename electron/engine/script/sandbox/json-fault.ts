import { tryJson } from '../../../../shared/json.ts';

const SPACE = /[ \t\n\r]*/y;
const TOKEN =
  /[[\]{}():,.]|true|false|null|[A-Za-z_$][\w$]*|-?(?:0|[1-9]\d*)(?:\.\d*)?(?:[eE][+-]?\d+)?|"[ !#-[\]-\uffff]*(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})[ !#-[\]-\uffff]*)*"?/y;

/** Why `JSON.parse` refuses the text, in the words of Claude Code's engine: scripts pass this message on. */
export function jsonFault(text: string): string | undefined {
  let at = 0;

  /** Empty at the end of the text. */
  function next(): string {
    SPACE.lastIndex = at;
    SPACE.test(text);
    at = TOKEN.lastIndex = SPACE.lastIndex;
    if (at === text.length) return '';
    const [token] = TOKEN.exec(text) ?? [];
    if (token === undefined) throw new SyntaxError(strayFault(text.charAt(at)));
    at += token.length;
    if (token.startsWith('"') && tryJson(token) === undefined)
      throw new SyntaxError(stringFault(text.slice(at, at + 2)));
    if (/^-?\d+\.(?!\d)/.test(token)) throw new SyntaxError('Invalid digits after decimal point');
    return token;
  }

  function value(token: string): void {
    if (token === '[') return list();
    if (token === '{') return record();
    check(token !== '', 'Unexpected EOF');
    if (/^(?:["\d-]|true|false|null)/.test(token)) return;
    throw new SyntaxError(/^[\w$]/.test(token) ? `Unexpected identifier "${token}"` : `Unexpected token '${token}'`);
  }

  function list(): void {
    for (let token = next(); token !== ']';) {
      value(token);
      if ((token = next()) === ']') return;
      check(token === ',', "Expected ']'");
      check((token = next()) !== ']', 'Unexpected comma at the end of array expression');
    }
  }

  function record(): void {
    for (let token = next(); token !== '}';) {
      check(token.startsWith('"'), "Expected '}'");
      check(next() === ':', "Expected ':' before value in object property definition");
      value(next());
      if ((token = next()) === '}') return;
      check(token === ',', "Expected '}'");
      check((token = next()).startsWith('"'), 'Property name must be a string literal');
    }
  }

  try {
    value(next());
    check(next() === '', 'Unable to parse JSON string');
    return undefined;
  } catch (error) {
    return error instanceof SyntaxError ? `JSON Parse error: ${error.message}` : undefined;
  }
}

function check(isValid: boolean, fault: string): void {
  if (!isValid) throw new SyntaxError(fault);
}

function strayFault(character: string): string {
  if (character === "'") return "Single quotes (') are not allowed in JSON";
  return character === '-' ? 'Invalid number' : `Unrecognized token '${character}'`;
}

function stringFault([first, second]: string): string {
  if (first !== '\\' || second === undefined) return 'Unterminated string';
  return second === 'u' ? '\\u must be followed by 4 hex digits' : `Invalid escape character ${second}`;
}
