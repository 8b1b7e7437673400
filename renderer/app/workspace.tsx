import { useEffect, useRef, useState } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { Chat } from '../features/chat/chat.tsx';
import { Sidebar } from '../features/conversations/sidebar.tsx';
import { Library } from '../features/library/library.tsx';
import { Settings } from '../features/settings/settings.tsx';
import { ProjectNotices } from '../features/start/project-notices.tsx';
import { TasksPane } from '../features/tasks/tasks-pane.tsx';
import { focusPane, rescueFocus } from '../state/focus.ts';
import { useMedia } from '../state/use-media.ts';
import { compactWindow, narrowWindow, toggleSidebar, useView } from '../state/view-store.ts';
import styles from './app.module.css';
import { Boundary } from './boundary.tsx';
import { TitleBar } from './title-bar.tsx';

const SCREENS = { chat: Chat, library: Library, settings: Settings };

const MIN_PANEL_PX = 340;

function Main({ covered }: { covered: boolean }) {
  const screen = useView((state) => state.screen);
  const Screen = SCREENS[screen];
  useEffect(() => rescueFocus(), [screen]);
  return (
    <div className={styles.main} inert={covered} data-pane>
      <TitleBar />
      <ProjectNotices />
      <Boundary key={screen}>
        <Screen />
      </Boundary>
    </div>
  );
}

function Tasks({ maximised }: { maximised: boolean }) {
  // Read once: a default that followed the drag would lay the panels out again under the pointer.
  const [widthPx] = useState(useView.getState().paneWidthPx);
  return (
    <Panel id="tasks" defaultSize={widthPx} minSize={MIN_PANEL_PX} groupResizeBehavior="preserve-pixel-size">
      <div className={styles.tasks} data-maximised={maximised} data-pane>
        {maximised && <h1 className="sr-only">Fanout</h1>}
        <Boundary>
          <TasksPane />
        </Boundary>
      </div>
    </Panel>
  );
}

function Conversations({ covered }: { covered: boolean }) {
  const narrow = useMedia(narrowWindow);
  const open = useView((state) => (narrow ? state.drawerOpen : state.sidebarOpen));
  const column = useRef<HTMLDivElement>(null);
  useEffect(() => (open && narrow ? focusPane(column.current) : rescueFocus()), [open, narrow]);
  if (!open) return null;
  return (
    <div
      ref={column}
      className={styles.sidebar}
      data-floating={narrow}
      inert={covered}
      onKeyDown={(event) => narrow && event.key === 'Escape' && toggleSidebar()}
    >
      {narrow && <div className={styles.scrim} onClick={toggleSidebar} />}
      <Sidebar />
    </div>
  );
}

export function Workspace() {
  const compact = useMedia(compactWindow);
  const paneOpen = useView((state) => state.paneOpen);
  const maximised = useView((state) => state.paneOpen && (state.paneMaximised || compact));
  const group = useRef<HTMLDivElement>(null);

  useEffect(() => rescueFocus(), [paneOpen, maximised]);

  function rememberWidth({ tasks }: Record<string, number>, { isUserInteraction }: { isUserInteraction: boolean }) {
    if (!isUserInteraction || !tasks || !group.current) return;
    useView.setState({ paneWidthPx: Math.round((group.current.clientWidth * tasks) / 100) });
  }

  return (
    <div className={styles.workspace}>
      <Conversations covered={maximised} />
      <Group role="main" elementRef={group} disabled={maximised} onLayoutChanged={rememberWidth}>
        <Panel id="main" minSize={compact ? 0 : MIN_PANEL_PX}>
          <Main covered={maximised} />
        </Panel>
        {paneOpen && <Separator className={styles.separator} aria-label="Resize the panes" inert={maximised} />}
        {paneOpen && <Tasks maximised={maximised} />}
      </Group>
    </div>
  );
}
