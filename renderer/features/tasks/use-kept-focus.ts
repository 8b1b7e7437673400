import { type RefObject, useEffect } from 'react';
import { focusFirst } from './store/navigation.ts';

/** Controls come and go as a run moves on. When the focused one goes, the focus stays in the pane, and so do its keys. */
export function useKeptFocus(pane: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const element = pane.current;
    if (!element) return undefined;
    let focused: Element | null = null;
    const note = ({ target }: Event) =>
      (focused = target instanceof Element && element.contains(target) ? target : null);
    const observer = new MutationObserver(() => {
      if (focused?.isConnected === false && document.activeElement === document.body) focusFirst('[role=tree]');
    });
    observer.observe(element, { childList: true, subtree: true });
    document.addEventListener('focusin', note);
    return () => {
      observer.disconnect();
      document.removeEventListener('focusin', note);
    };
  }, [pane]);
}
