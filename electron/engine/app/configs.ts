import { openProjectConfig, type ProjectConfig } from '../config/project-config.ts';
import type { ConfigContext } from '../config/settings/layers.ts';
import type { Flags } from '../config/settings/settings-shape.ts';
import { importFilter } from '../permissions/read-filter.ts';

export type Configs = ReturnType<typeof createConfigs>;

/** One config for each folder and set of flags. */
export function createConfigs(context: Omit<ConfigContext, 'root' | 'flags'>) {
  const opened = new Map<string | null, Map<string, ProjectConfig>>();
  // Every model request looks up a config, so the key of each flags object is worked out only once.
  const keys = new WeakMap<Flags, string>();
  return {
    get(root: string | null, flags: Flags): ProjectConfig {
      const key = keys.get(flags) ?? JSON.stringify(flags, Object.keys(flags).sort());
      const byFlags = opened.get(root) ?? new Map<string, ProjectConfig>();
      const config = byFlags.get(key) ?? openProjectConfig({ ...context, root, flags, importFilter });
      keys.set(flags, key);
      opened.set(root, byFlags.set(key, config));
      return config;
    },
    reload: () => opened.forEach((byFlags) => byFlags.forEach((config) => config.reload())),
    keepOnly(kept: ReadonlySet<ProjectConfig>): void {
      for (const [root, byFlags] of opened) {
        for (const [key, config] of byFlags) if (!kept.has(config)) byFlags.delete(key);
        if (byFlags.size === 0) opened.delete(root);
      }
    },
  };
}
