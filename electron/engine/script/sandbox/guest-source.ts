import { createBridge } from './guest/bridge.ts';
import { createCopy } from './guest/copying.ts';
import { installErrorStacks } from './guest/errors.ts';
import { createFanOut } from './guest/fan-out.ts';
import { installGuards } from './guest/guards.ts';
import { createItems } from './guest/items.ts';
import { installLastMatch } from './guest/last-match.ts';
import { installLocale } from './guest/locale.ts';
import { installMissing } from './guest/missing.ts';
import { watchRaces } from './guest/races.ts';
import { createReporting } from './guest/reporting.ts';
import { createScope } from './guest/scope.ts';
import { installSorting } from './guest/sorting.ts';
import { createWaiting } from './guest/waiting.ts';
import { installWording } from './guest/wording.ts';
import { CATCH_HOOK, ERROR_NAMES, MAX_ITEMS, MAX_RESULT_DEPTH } from '../limits.ts';
import { REQUEST_KINDS } from './requests/kinds.ts';

/** Evaluates to a function that takes the host, sets the sandbox up, and gives the functions that the worker calls. */
export const GUEST_SOURCE = `'use strict';
(host) => {
  const bridge = (${String(createBridge)})(host, ${JSON.stringify(ERROR_NAMES)});
  const items = (${String(createItems)})(bridge);
  (${String(installMissing)})();
  (${String(installSorting)})();
  (${String(installErrorStacks)})();
  (${String(installLocale)})(bridge);
  (${String(installGuards)})(bridge);
  const waiting = (${String(createWaiting)})(bridge, (${String(watchRaces)})(bridge));
  (${String(installWording)})(bridge, '${CATCH_HOOK}');
  const copyOf = (${String(createCopy)})(bridge);
  Object.assign(globalThis, (${String(createFanOut)})(bridge, items, copyOf, ${MAX_ITEMS}));
  const installers = [${Object.values(REQUEST_KINDS)
    .map(({ install }) => String(install))
    .join()}];
  function start(body, launchJson) {
    const { args, budgetTokens, followsItems } = JSON.parse(launchJson);
    if (followsItems) items.follow();
    const { globals, finish } = (${String(createReporting)})(bridge, budgetTokens, ${MAX_RESULT_DEPTH});
    Object.assign(globalThis, globals);
    Object.assign(globalThis, (${String(createScope)})(bridge, waiting, items, copyOf, installers, args));
    body().then(finish).catch(bridge.fail);
  }
  return { start, settle: waiting.settle, keepLastMatch: ${String(installLastMatch)} };
}`;

export const READS_LAST_MATCH = /\bRegExp\.(?:\$\d|lastMatch|leftContext|rightContext)/;

export const SCRIPT_FILE = 'workflow.js';

/** Both wrappers put one line before the script. The inner function lets a script declare its own `args` or `phase`. */
export const wrapScript = (body: string) => `'use strict'; (async () => {\n${body}\n})`;
export const wrapChild = (body: string) =>
  `(function () { with (this) return (async () => { 'use strict';\n${body}\n})() })`;

const SCRIPT_FRAME = /^ {4}at (?:[^(\n]*\()?workflow\.js:(\d+):(\d+)/m;

/** The innermost place in the run's own script that a QuickJS stack names. */
export function placeIn(stack: unknown): { line?: number; column?: number } {
  const match = typeof stack === 'string' && SCRIPT_FRAME.exec(stack);
  return match ? { line: Math.max(1, Number(match[1]) - 1), column: Number(match[2]) } : {};
}
