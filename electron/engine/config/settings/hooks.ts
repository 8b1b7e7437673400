import { z } from 'zod';
import { faultsText, PLAIN_WORDS } from '../../../../shared/checked.ts';
import { isRecord } from '../../../../shared/json.ts';
import type { Sources } from './contributions.ts';
import type { Findings, Rank } from './layers.ts';
import { ruleFault } from './rule-text.ts';
import { flag } from './setting-types.ts';
import { type CommandHook, HOOK_EVENTS, type HookEvent, type Settings } from './settings-shape.ts';
import { isTrusted } from './trust.ts';

const DEFAULT_TIMEOUT_SECONDS = 600;

const Seconds = z.coerce.number().positive().default(DEFAULT_TIMEOUT_SECONDS);
const Hook = z.looseObject({
  type: z.string().default('command'),
  command: z.string().optional(),
  args: z.array(z.union([z.string(), z.number().transform(String)])).optional(),
  if: z.string().optional(),
});
const Groups = z.array(z.looseObject({ matcher: z.string().nullish(), hooks: z.array(Hook) })).nullish();

/** Where some hooks were written. Unless `mayRun`, they are only listed as waiting for trust. */
export interface HookOrigin extends Pick<CommandHook, 'source' | 'parent' | 'pluginRoot'> {
  mayRun: boolean;
}

/** `disabledBy` is the rank of the source that set `disableAllHooks`. Only managed settings switch managed hooks off. */
export function readHooks(
  sources: Sources,
  disabledBy: Rank | undefined,
): Pick<Settings, 'hooks' | 'onlyManagedHooks'> {
  const { layers, context, trusted, findings } = sources;
  const managed = layers.filter(({ rank }) => rank === 'managed');
  const onlyManagedHooks =
    disabledBy !== undefined || managed.some(({ data }) => flag.read(data.allowManagedHooksOnly));
  const counted = disabledBy === 'managed' ? [] : onlyManagedHooks ? managed : layers;
  const hooks = counted.flatMap(({ rank, file, parent, data }) => {
    const mayRun = rank !== 'project' || trusted || (parent !== undefined && isTrusted(context.places, parent, {}));
    return parseHooks(data.hooks, { source: file, mayRun, ...(parent && { parent }) }, findings);
  });
  const keyOf = (hook: CommandHook) => JSON.stringify({ ...hook, timeoutMs: 0, source: '' });
  return { hooks: [...new Map(hooks.map((hook) => [keyOf(hook), hook])).values()], onlyManagedHooks };
}

/** Reads a `hooks` object, as settings, plugins and agent files all write it. */
export function parseHooks(table: unknown, origin: HookOrigin, findings: Findings): CommandHook[] {
  const { source } = origin;
  const lost = 'Mend it: a hook that guards a tool would be lost.';
  if (!isRecord(table ?? {})) findings.errors.push(`${source}: hooks must be an object of events. ${lost}`);
  return Object.entries(isRecord(table) ? table : {}).flatMap(([name, written]) => {
    // A folder above the project only restricts it.
    const event = HOOK_EVENTS.find((known) => known === name && (!origin.parent || known === 'PreToolUse'));
    const { data: groups, error } = Groups.safeParse(written, PLAIN_WORDS);
    if (!event) {
      if (error || groups?.length) findings.unsupported.push(`${source}: its ${name} hooks are not run.`);
      return [];
    }
    if (error) {
      const next = event === 'PreToolUse' ? lost : 'They are not run.';
      faultsOf(event, findings).push(`${source}: ${faultsText(error, ['hooks', name])} ${next}`);
    }
    return (groups ?? []).flatMap(({ matcher, hooks, description: _forReaders, ...unknown }) => {
      const fields = Object.keys(unknown).join(', ');
      if (fields) findings.unsupported.push(`${source}: a group of ${event} hooks runs without its ${fields}.`);
      return hooks.flatMap((hook) => commandHook(hook, { event, matcher: matcher ?? '' }, origin, findings) ?? []);
    });
  });
}

/** A broken `PreToolUse` hook may be a guard, so it stops all runs. Any other broken hook is only reported. */
const faultsOf = (event: HookEvent, findings: Findings) =>
  event === 'PreToolUse' ? findings.errors : findings.unsupported;

function commandHook(
  { type, command, args, if: condition, timeout, async, ...unknown }: z.infer<typeof Hook>,
  trigger: Pick<CommandHook, 'event' | 'matcher'>,
  { mayRun, ...origin }: HookOrigin,
  findings: Findings,
): CommandHook | undefined {
  const { event } = trigger;
  const { source } = origin;
  const conditionFault = condition ? ruleFault(condition) : undefined;
  const line = [command, ...(args ?? [])].join(' ');
  if (type !== 'command') findings.unsupported.push(`${source}: a ${event} hook of type ${type} is not run.`);
  else if (!command) faultsOf(event, findings).push(`${source}: a ${event} hook has no command.`);
  else if (!mayRun) findings.awaitingTrust.push(`Hook: ${line}`);
  else if (conditionFault?.isCertain) {
    faultsOf(event, findings).push(`${source}: in a hook's "if": ${conditionFault.message}`);
  } else {
    const { data: seconds } = Seconds.safeParse(timeout);
    const ignored = [...Object.keys(unknown), ...(seconds ? [] : ['timeout'])].join(', ');
    if (ignored) findings.unsupported.push(`${source}: the hook \`${line}\` runs without its ${ignored}.`);
    const timeoutMs = Math.ceil((seconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000);
    const options = {
      ...(args && { args }),
      ...(condition && { condition }),
      ...(flag.read(async) && { isAsync: true }),
    };
    return { ...trigger, command, ...options, ...origin, timeoutMs };
  }
  return undefined;
}
