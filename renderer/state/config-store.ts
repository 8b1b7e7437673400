import { create } from 'zustand';
import type { SettingRow } from '../../shared/protocol/setting.ts';
import type { WorkflowRow } from '../../shared/protocol/workflow.ts';
import { useApp } from './app-store.ts';
import { call, onEvents, onSnapshot } from './connection.ts';
import { orToast } from './toasts.ts';

interface ConfigState {
  workflows: WorkflowRow[];
  settings: SettingRow[];
}

export const useConfig = create<ConfigState>(() => ({ workflows: [], settings: [] }));

export async function loadConfig(): Promise<void> {
  const [settings, workflows] = await Promise.all([
    call('setting.list', {}),
    useApp.getState().project ? call('workflow.list', {}) : [],
  ]);
  useConfig.setState({ settings, workflows });
}

export const settingValue = (state: ConfigState, key: string) => state.settings.find((row) => row.key === key)?.value;

onSnapshot(() => orToast(loadConfig()));
onEvents((events) => {
  if (events.some(({ type }) => type === 'config.changed' || type === 'project.updated')) orToast(loadConfig());
});
