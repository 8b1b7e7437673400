import { create } from 'zustand';
import { messageOf } from '../../shared/problem.ts';

interface Toast {
  text: string;
  tone: 'success' | 'error';
}

const MAX_TOASTS = 3;
const SUCCESS_SHOWN_MS = 5000;

export const useToasts = create<{ toasts: Toast[] }>(() => ({ toasts: [] }));

export function dismissToast(toast: Toast): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((other) => other !== toast) }));
}

/** An error stays until it is dismissed, since it names a next step. */
export function showToast(text: string, tone: Toast['tone'] = 'success'): void {
  const toast = { text, tone };
  useToasts.setState(({ toasts }) => ({
    toasts: [...toasts.filter((other) => other.text !== text), toast].slice(-MAX_TOASTS),
  }));
  if (tone === 'success') setTimeout(() => dismissToast(toast), SUCCESS_SHOWN_MS);
}

/** Lets work go on by itself, and shows its refusal if there is one. */
export function orToast(work: Promise<unknown>): void {
  work.catch((error: unknown) => showToast(messageOf(error), 'error'));
}
