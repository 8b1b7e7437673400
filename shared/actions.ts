export interface Action {
  label: string;
  /** `app` keys work anywhere; `pane` keys only while the pane has focus, and never in a text field. */
  scope: 'app' | 'pane';
  /** Key names joined by `+`. `Mod` is Command on macOS and Control elsewhere. */
  keys?: string;
  /** The native menu that lists it. */
  menu?: 'File' | 'View' | 'Help';
}

/** The one registry behind the menu, the palette, tooltips and the help sheet. */
export const actions = {
  'conversation.new': { label: 'New conversation', scope: 'app', keys: 'Mod+N', menu: 'File' },
  'project.open': { label: 'Open folder…', scope: 'app', keys: 'Mod+O', menu: 'File' },
  'accounts.open': { label: 'Accounts', scope: 'app', menu: 'File' },
  'settings.open': { label: 'Settings', scope: 'app', keys: 'Mod+,', menu: 'File' },
  'palette.open': { label: 'Command palette', scope: 'app', keys: 'Mod+K', menu: 'View' },
  'library.open': { label: 'Workflow library', scope: 'app', keys: 'Mod+Shift+L', menu: 'View' },
  'sidebar.toggle': { label: 'Show or hide conversations', scope: 'app', keys: 'Mod+B', menu: 'View' },
  'pane.toggle': { label: 'Show or hide background tasks', scope: 'app', keys: 'Mod+J', menu: 'View' },
  'pane.maximise': { label: 'Maximise or restore background tasks', scope: 'app', keys: 'Mod+Shift+M', menu: 'View' },
  /** Opens the pane, at the run that the event names if it names one. */
  'run.show': { label: 'Go to background tasks', scope: 'app' },
  'focus.next': { label: 'Go to the next pane', scope: 'app', keys: 'F6' },
  'help.open': { label: 'Keyboard shortcuts', scope: 'app', keys: 'Mod+/', menu: 'Help' },
  'run.pause': { label: 'Pause or resume the run', scope: 'pane', keys: 'p' },
  'run.stop': { label: 'Stop the agent or the run', scope: 'pane', keys: 'x' },
  'agent.restart': { label: 'Restart the agent', scope: 'pane', keys: 'r' },
  'run.save': { label: 'Save the script as a workflow', scope: 'pane', keys: 's' },
  'list.filter': { label: 'Filter', scope: 'pane', keys: '/' },
  'list.nextFailure': { label: 'Go to the next failure', scope: 'pane', keys: 'f' },
  'list.open': { label: 'Open the row', scope: 'pane', keys: 'Enter' },
  'list.back': { label: 'Go back', scope: 'pane', keys: 'Escape' },
  'list.help': { label: 'Show these shortcuts', scope: 'pane', keys: '?' },
} as const satisfies Record<string, Action>;

export type ActionId = keyof typeof actions;

export function isActionId(id: string): id is ActionId {
  return Object.hasOwn(actions, id);
}

export const actionList: (Action & { id: ActionId })[] = Object.keys(actions)
  .filter(isActionId)
  .map((id) => ({ id, ...actions[id] }));
