import { isReadOnly, type Need } from '../../permissions/rules/need.ts';

const TASK = String.raw`(tests?|lint|check|type-?check|verify|vet|clippy)([:-][\w:-]+)?`;
const LAUNCHER = String.raw`(npx|bunx|yarn|pnpm( exec)?|python3? -m|(uv|poetry) run|bundle exec) `;
const CHECK_COMMANDS = [
  String.raw`((npm|pnpm|yarn|bun)( run)?( -s)?|make|just|cargo|go|dotnet|deno|mix|mvn|gradle|\./gradlew) ${TASK}`,
  String.raw`(${LAUNCHER})?(vitest|jest|mocha|ava|jasmine|playwright test|pytest|unittest|rspec|phpunit)`,
  String.raw`(${LAUNCHER})?(eslint|oxlint|mypy|pyright|flake8|pylint|ruff check|tsc( \S+)* --noEmit)`,
  String.raw`((node|python3?|ruby|bash|sh) )?(\S*/)?((run[-_]?)?(tests?|check|lint)|\S+\.(test|spec))\.([cm]?js|ts|py|rb|sh)`,
  'node --(test|check)',
];
const CHECK = new RegExp(`^(${CHECK_COMMANDS.join('|')})( |$)`);
export const REWRITES = /\b(fix|write|update\w*|format|gen\w*|bless)\b| -u\b/;

/** Whether a command line only runs tests or linters. Those leave source files alone, and are safe to run again. */
export function isCheck(needs: Need[]): boolean {
  return needs.every((need) => {
    if (isReadOnly(need) || (need.kind === 'edit' && need.implied)) return true;
    if (need.kind !== 'command') return false;
    const { spellings } = need;
    return spellings.some((text) => CHECK.test(text)) && !spellings.some((text) => REWRITES.test(text));
  });
}
