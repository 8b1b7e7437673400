import { settingsScope } from './settings-scope.ts';
import type { Places } from '../config/places.ts';
import type { Settings } from '../config/settings/settings-shape.ts';
import { namesOf } from '../system/paths.ts';
import { createPolicies, type Policy } from './rules/policy.ts';
import { isClosedSecret } from './secrets/secret-files.ts';

/** Whether a file may be shown to a model with nobody asked: no rule guards it, and it holds no secrets. */
export function readFilter(policy: Policy): (file: string, real?: string) => boolean {
  const accesses = ['Grep', 'Glob']
    .map((tool) => ({ kind: 'read' as const, tool }))
    .filter((access) => policy.fileRules('deny', access).length + policy.fileRules('ask', access).length > 0);
  const isGuarded = (name: string) =>
    policy.isSealed('read', name) ||
    isClosedSecret(policy, name) ||
    accesses.some((access) => policy.findFileRule('deny', access, name) ?? policy.findFileRule('ask', access, name));
  return (file, real) => !(real === file ? [file] : namesOf(file).all).some(isGuarded);
}

/** The same by the settings alone, for the files that instructions import. */
export function importFilter(root: string, places: Places, settings: Settings): (file: string) => boolean {
  const policyFor = createPolicies({ root, places, settings: () => settings, granted: () => [] });
  return readFilter(policyFor(settingsScope(root, 'Instructions')));
}
