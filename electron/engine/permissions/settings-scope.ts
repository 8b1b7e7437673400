import type { Scope } from './contract.ts';

/** The scope of work that belongs to no run or conversation, and so goes by the project's settings alone. */
export const settingsScope = (root: string, label: string): Scope => ({
  requester: { label },
  workspace: root,
  mode: () => 'default',
  runRules: [],
  extraDirs: () => [],
  userRequest: () => '',
  payer: { project: root },
});
