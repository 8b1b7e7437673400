/** Where the focus goes on entering a pane, best first. */
const ENTRIES = ['[data-entry]', 'textarea, [role=tree]', '[aria-current=true]', 'button:enabled'];

export function focusPane(pane: Element | null | undefined): void {
  const candidates = ENTRIES.flatMap((selector) => [...(pane?.querySelectorAll<HTMLElement>(selector) ?? [])]);
  candidates.find((candidate) => candidate.checkVisibility({ visibilityProperty: true }))?.focus();
}

export function focusNextPane(): void {
  const panes = [...document.querySelectorAll('[data-pane]')].filter((pane) => !pane.closest('[inert]'));
  focusPane(panes[(panes.findIndex((pane) => pane.contains(document.activeElement)) + 1) % panes.length]);
}

/** For when a change of layout has removed or covered whatever had the focus. */
export function rescueFocus(): void {
  const focused = document.activeElement;
  if (focused !== document.body && !focused?.closest('[inert]')) return;
  focusPane(document.querySelector('[role=main] [data-pane]:not([inert])'));
}
