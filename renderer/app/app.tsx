import { ConnectDialog } from '../features/accounts/account-dialog.tsx';
import { HelpDialog } from '../features/palette/help-dialog.tsx';
import { PaletteDialog } from '../features/palette/palette-dialog.tsx';
import { FolderDialog } from '../features/start/folder-dialog.tsx';
import { Welcome } from '../features/start/welcome.tsx';
import { RunAnnouncer } from '../features/tasks/run-announcer.tsx';
import { useApp } from '../state/app-store.ts';
import { Boundary } from './boundary.tsx';
import { ConnectionBanner, Toasts } from './notices.tsx';
import { Workspace } from './workspace.tsx';

export function App() {
  const loaded = useApp((state) => state.loaded);
  const project = useApp((state) => state.project?.path);
  return (
    <Boundary>
      <ConnectionBanner />
      {loaded && (project ? <Workspace key={project} /> : <Welcome />)}
      <FolderDialog />
      <ConnectDialog />
      <PaletteDialog />
      <HelpDialog />

      <Toasts />
      <RunAnnouncer />
    </Boundary>
  );
}
