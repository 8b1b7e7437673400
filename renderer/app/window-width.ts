import { isPaneInUse } from '../features/tasks/store/navigation.ts';
import { compactWindow, useView } from '../state/view-store.ts';

/**
 * In a compact window the pane would cover the screen, so it waits for room unless the user is working in it.
 * Call before the first render, which makes this hear of a change while the focus is still where the user left it.
 */
export function followWindowWidth(): void {
  let isPutAside = false;
  function apply(): void {
    if (isPutAside) useView.setState({ paneOpen: true });
    isPutAside = compactWindow.matches && useView.getState().paneOpen && !isPaneInUse();
    if (isPutAside) useView.setState({ paneOpen: false, paneMaximised: false });
  }
  apply();
  compactWindow.addEventListener('change', apply);
}
