import type { ApprovalRequest } from '../../../../shared/protocol/approval.ts';
import type { PermissionResult } from '../contract.ts';
import { type JudgedCall, commandLineOf, type Decision } from '../rules/decide.ts';
import { exactCommandRule } from '../rules/rule.ts';

type Ask = Extract<Decision, { kind: 'ask' }>;

const WORDS = new Map([
  ['Bash', { title: 'Run a command', verb: 'Run' }],
  ['Edit', { title: 'Edit files', verb: 'Edit' }],
  ['Write', { title: 'Edit files', verb: 'Write' }],
  ['Read', { title: 'Read files', verb: 'Read' }],
  ['Glob', { title: 'Read files', verb: 'List' }],
  ['Grep', { title: 'Read files', verb: 'Search' }],
  ['WebFetch', { title: 'Fetch from the web', verb: 'Fetch' }],
  ['WebSearch', { title: 'Search the web', verb: 'Search for' }],
]);
const MAX_WANTS_LENGTH = 160;

/** How a request is put to the user: its card's heading and caution, and the line on the agent's row. */
export function wordQuestion({ tool, sandbox }: JudgedCall, { why }: Ask, detail: ApprovalRequest['detail']) {
  const words = WORDS.get(tool);
  const cautions = [sandbox === 'unavailable' || sandbox === 'escape' ? 'Not sandboxed' : undefined, why].filter(
    Boolean,
  );
  // A command's target is the model's description of it, which may be missing or untrue.
  const subject = detail.kind === 'command' ? detail.text.trim().replace(/\s+/g, ' ') : detail.target;
  return {
    title: words?.title ?? `Use ${tool}`,
    caution: cautions.join('. ') || null,
    wants: (words ? `${words.verb} ${subject}` : `Use ${tool}`).slice(0, MAX_WANTS_LENGTH),
  };
}

/** The denial of a call that would have asked, with one rule that would permit it. */
export function nobodyToAsk(call: JudgedCall, { rules, why }: Ask): PermissionResult {
  const opening = 'This needs approval, and nobody can be asked.';
  if (why)
    return { allowed: false, message: `${opening} ${why}`, rule: `No rule can allow this ${call.tool} call. ${why}` };
  const line = commandLineOf(call);
  const rule = line !== undefined && rules.length > 1 ? exactCommandRule(line) : rules.join(', ');
  return {
    allowed: false,
    message: `${opening} The allow rule ${rule} would permit it. Go on without it if you can; if not, say so in one sentence.`,
    rule,
    ...(rules.length > 1 && { parts: rules }),
  };
}
