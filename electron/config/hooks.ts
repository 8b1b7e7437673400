import { z } from 'zod';
import type { Sources } from './contributions.ts';
import type { Layer } from './layers.ts';
import type { Settings } from './settings-shape.ts';

const DEFAULT_TIMEOUT_SECONDS = 600;

const Hook = z.object({
  type: z.string().default('command'),
  command: z.string().optional(),
  timeout: z.coerce.number().positive().catch(DEFAULT_TIMEOUT_SECONDS),
});
const Hooks = z.looseObject({
  PreToolUse: z.array(z.object({ matcher: z.string().nullish(), hooks: z.array(Hook) })).nullish(),
});

export function readHooks(sources: Sources): Settings['preToolUseHooks'] {
  const hooks = sources.layers.flatMap((layer) => hooksOf(layer, sources));
  return [...new Map(hooks.map((hook) => [`${hook.matcher}\n${hook.command}`, hook])).values()];
}

function hooksOf({ rank, file, data }: Layer, { trusted, findings }: Sources): Settings['preToolUseHooks'] {
  if (data.hooks === undefined || data.hooks === null) return [];
  const parsed = Hooks.safeParse(data.hooks);
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) => `${['hooks', ...path].join('.')}: ${message}`);
    findings.errors.push(`${file}: ${faults.join('; ')}. Mend it: a hook that guards a tool would be lost.`);
    return [];
  }
  const { PreToolUse: groups, ...others } = parsed.data;
  const otherEvents = Object.keys(others).join(', ');
  if (otherEvents) findings.unsupported.push(`${file}: only PreToolUse hooks are run, not ${otherEvents}.`);

  return (groups ?? []).flatMap(({ matcher, hooks }) =>
    hooks.flatMap(({ type, command, timeout }) => {
      if (type !== 'command') findings.unsupported.push(`${file}: a PreToolUse hook of type ${type} is not run.`);
      else if (!command) findings.errors.push(`${file}: a PreToolUse hook has no command.`);
      else if (rank === 'project' && !trusted) findings.awaitingTrust.push(`Hook: ${command}`);
      else return [{ matcher: matcher ?? '', command, timeoutMs: timeout * 1000 }];
      return [];
    }),
  );
}
