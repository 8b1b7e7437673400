import { create } from 'zustand';
import { useApp } from './app-store.ts';
import { call } from './connection.ts';
import { orToast } from './toasts.ts';

/** Unsent text by conversation. Once the window has a draft, its copy is the truth and the store follows. */
export const useDrafts = create<Record<string, string>>(() => ({}));

export function setDraft(conversationId: string, text: string): void {
  useDrafts.setState({ [conversationId]: text });
  // Saved on every change: a delay would be a moment in which quitting loses text.
  if (useApp.getState().connected) orToast(call('conversation.saveDraft', { conversationId, text }));
}

export function adoptDraft(conversationId: string, stored: string): void {
  const typed = useDrafts.getState()[conversationId];
  if (typed === undefined) useDrafts.setState({ [conversationId]: stored });
  else if (typed !== stored) setDraft(conversationId, typed);
}

/** Adds text ahead of whatever is already there. */
export function prependDraft(conversationId: string, text: string): void {
  const typed = useDrafts.getState()[conversationId]?.trim();
  setDraft(conversationId, typed && typed !== text.trim() ? `${text}\n${typed}` : text);
}
