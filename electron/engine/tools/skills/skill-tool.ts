import { z } from 'zod';
import { Problem } from '../../../../shared/problem.ts';
import { pickSkill, type Skill } from '../../config/skills/skills.ts';
import { callTool } from '../call.ts';
import type { CallContext, ToolSessionOptions, ToolSession } from '../contract.ts';
import { isOffered } from '../offer.ts';
import { type Caller, defineTool, specOf } from '../tool.ts';
import { skillRules, skillText } from './skill-text.ts';

const NAME = 'Skill';
const DESCRIPTION = "Load one of the listed skills, and get its instructions. `args` is the user's input for it.";
const Input = z.object({ skill: z.string(), args: z.string().optional() });
const SPEC = specOf(NAME, DESCRIPTION, Input);

export type PlainSession = Omit<ToolSession, 'skillListing' | 'loadSkill' | 'restoreSkills'>;

/** Adds the Skill tool, where there are skills. Their commands are the session's own Bash calls, under the same rules. */
export function withSkills(session: PlainSession, caller: Caller, options: ToolSessionOptions): ToolSession {
  const { ports, scope } = caller;
  const listing = isOffered(NAME, options) ? ports.setup.skills().listing : '';
  const find = (name: string) => pickSkill(ports.setup.skills().skills, name);
  const loaded = new Set<string>();
  // Worked out at each call, so that the rules end with the folder's trust.
  scope.skillRules = () =>
    [...loaded]
      .flatMap((name) => find(name) ?? [])
      .flatMap((each) => (each.isTrusted ? skillRules(each, ports.root) : []));

  async function load(skill: Skill, args: string, context: CallContext, id = 'skill') {
    let deniedRule: string | undefined;
    loaded.add(skill.name);
    const content = await skillText(skill, { args, root: ports.root }, async (command) => {
      const result = await session.call({ id, name: 'Bash', input: { command } }, context);
      deniedRule ??= result.deniedRule;
      return result.isError ? `[\`${command}\` failed: ${result.content}]` : result.content;
    });
    return { content, isError: false, ...(deniedRule && { deniedRule }) };
  }

  async function callSkill({ id, input }: { id: string; input: unknown }, context: CallContext) {
    let deniedRule: string | undefined;
    const tool = defineTool({
      name: NAME,
      description: DESCRIPTION,
      reads: true,
      input: Input,
      // Rules and hooks see its full name, whichever alias the model used.
      locate: (given) => ({ ...given, skill: find(given.skill)?.name ?? given.skill }),
      describe: (given) => ({ kind: 'json', target: given.skill, text: JSON.stringify(given, null, 2) }),
      async run({ skill: name, args = '' }) {
        const skill = find(name);
        if (!skill) throw new Problem('not-found', `There is no skill named ${name}. Use a name from the list.`);
        if (!skill.isForModel) throw new Problem('denied', `Only the user can start /${name}.`);
        const result = await load(skill, args, context, id);
        ({ deniedRule } = result);
        return result.content;
      },
    });
    const result = await callTool({ id, find: () => ({ tool, input }) }, caller, context);
    return deniedRule ? { ...result, deniedRule } : result;
  }

  return {
    ...session,
    specs: listing ? [...session.specs, SPEC] : session.specs,
    skillListing: listing ? [listing] : [],
    loadSkill: load,
    restoreSkills(calls) {
      for (const { use, result } of calls) {
        const name = use.name === NAME && result?.isError === false && Input.safeParse(use.input).data?.skill;
        if (name) loaded.add(name);
      }
    },
    call: (use, context) => (listing && use.name === NAME ? callSkill(use, context) : session.call(use, context)),
  };
}
