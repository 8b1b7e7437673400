import { create } from 'zustand';
import { persist } from 'zustand/middleware';

export type SettingsTab = 'general' | 'accounts' | 'servers' | 'permissions' | 'loaded';

interface ViewState {
  screen: 'chat' | 'library' | 'settings';
  settingsTab: SettingsTab;
  dialog: 'palette' | 'help' | 'folder' | 'connect' | null;
  sidebarOpen: boolean;
  /** In a narrow window the conversations float over the chat, and only when asked for. */
  drawerOpen: boolean;
  paneOpen: boolean;
  paneMaximised: boolean;
  paneWidthPx: number;
  selectedRunId: string | null;
  conversationId: string | null;
  /** Text on its way to the composer, which clears this once it has taken it. */
  composerFill: string | null;
}

export const useView = create<ViewState>()(
  persist(
    (): ViewState => ({
      screen: 'chat',
      settingsTab: 'general',
      dialog: null,
      sidebarOpen: true,
      drawerOpen: false,
      paneOpen: true,
      paneMaximised: false,
      paneWidthPx: 420,
      selectedRunId: null,
      conversationId: null,
      composerFill: null,
    }),
    {
      name: 'view',
      partialize: ({ sidebarOpen, paneOpen, paneWidthPx, conversationId }) => ({
        sidebarOpen,
        paneOpen,
        paneWidthPx,
        conversationId,
      }),
    },
  ),
);

/** `null` shows the list of runs. */
export function showRun(runId: string | null): void {
  useView.setState({ paneOpen: true, selectedRunId: runId });
}

export function togglePane(): void {
  useView.setState(({ paneOpen }) => ({ paneOpen: !paneOpen, paneMaximised: false }));
}

export function toggleMaximised(): void {
  useView.setState(({ paneMaximised }) => ({ paneOpen: true, paneMaximised: !paneMaximised }));
}

export const narrowWindow = matchMedia('(width < 1000px)');

export function toggleSidebar(): void {
  useView.setState(({ drawerOpen, sidebarOpen }) =>
    narrowWindow.matches ? { drawerOpen: !drawerOpen } : { sidebarOpen: !sidebarOpen },
  );
}

/** Too narrow for the pane to sit beside anything: it takes the whole window. */
export const compactWindow = matchMedia('(width < 800px)');

export function showScreen(screen: ViewState['screen']): void {
  useView.setState(({ paneOpen }) => ({
    screen,
    paneMaximised: false,
    drawerOpen: false,
    paneOpen: paneOpen && !compactWindow.matches,
  }));
}

export function showSettings(settingsTab: SettingsTab): void {
  useView.setState({ settingsTab });
  showScreen('settings');
}

export function showDialog(dialog: ViewState['dialog']): void {
  useView.setState({ dialog });
}

export function focusComposer(): void {
  useView.setState({ composerFill: '' });
}

export function fillComposer(text: string): void {
  showScreen('chat');
  useView.setState({ composerFill: text });
}
