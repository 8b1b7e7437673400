import type { Actions } from '../contract.ts';
import { accountActions } from './accounts.ts';
import { batchActions } from './batches.ts';
import { capActions } from './caps.ts';
import { changeActions } from './changes.ts';
import { conversationActions } from './conversations.ts';
import { machineActions } from './machine.ts';
import { noteActions } from './notes.ts';
import { permissionActions } from './permissions.ts';
import { providerActions } from './provider.ts';
import { questionActions } from './questions.ts';
import { runActions } from './runs.ts';
import { setupActions } from './setup.ts';
import { updateActions } from './updates.ts';

export const ACTIONS: Actions = {
  ...accountActions,
  ...batchActions,
  ...capActions,
  ...changeActions,
  ...conversationActions,
  ...machineActions,
  ...noteActions,
  ...permissionActions,
  ...providerActions,
  ...questionActions,
  ...runActions,
  ...setupActions,
  ...updateActions,
};
