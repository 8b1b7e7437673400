import type { ActionId } from '../../shared/actions.ts';
import { useApp } from './app-store.ts';
import { newConversation } from './chat-store.ts';
import { call } from './connection.ts';
import { focusNextPane } from './focus.ts';
import { orToast } from './toasts.ts';
import {
  showDialog,
  showRun,
  showScreen,
  showSettings,
  toggleMaximised,
  togglePane,
  toggleSidebar,
} from './view-store.ts';

async function pickFolder(): Promise<void> {
  if (useApp.getState().host !== 'desktop') return showDialog('folder');
  const path = await call('folder.pick', {});
  if (path !== null) await call('project.open', { path });
}

const ANYWHERE: Partial<Record<ActionId, () => void>> = {
  'project.open': () => orToast(pickFolder()),
  'help.open': () => showDialog('help'),
};

const IN_A_PROJECT: Partial<Record<ActionId, () => void>> = {
  'conversation.new': newConversation,
  'accounts.open': () => showSettings('accounts'),
  'settings.open': () => showSettings('general'),
  'palette.open': () => showDialog('palette'),
  'library.open': () => showScreen('library'),
  'sidebar.toggle': toggleSidebar,
  'pane.toggle': togglePane,
  'pane.maximise': toggleMaximised,
  'run.show': () => showRun(null),
  'focus.next': focusNextPane,
};

/** Does an action of the `app` scope. The pane handles its own. */
export function perform(id: ActionId): void {
  (ANYWHERE[id] ?? (useApp.getState().project ? IN_A_PROJECT[id] : undefined))?.();
}
