import { tinykeys } from 'tinykeys';
import { actionList, isActionId } from '../../shared/actions.ts';
import { onEvents } from '../state/connection.ts';
import { perform } from '../state/perform.ts';
import { showRun } from '../state/view-store.ts';

/** An open dialog may hold typed text, which leaving its screen would lose. */
const isDialogOpen = () => document.querySelector('[role=dialog][data-open]') !== null;

/** Joins keys, native menu items and notifications to their actions, for the life of the page. */
export function bindActions(): void {
  const bindings = actionList.flatMap(({ id, scope, keys }) => {
    if (scope !== 'app' || !keys) return [];
    const press = (event: KeyboardEvent) => {
      event.preventDefault();
      if (!isDialogOpen()) perform(id);
    };
    return [[keys.replace('Mod', '$mod'), press] as const];
  });
  tinykeys(window, Object.fromEntries(bindings), { ignore: (event) => event.repeat || event.defaultPrevented });

  onEvents((events) => {
    for (const event of events) {
      if (event.type !== 'action.invoked') continue;
      if (event.runId) showRun(event.runId);
      else if (isActionId(event.action) && !isDialogOpen()) perform(event.action);
    }
  });
}
