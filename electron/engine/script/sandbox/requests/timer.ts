import type { ItemPlace } from '../item-places.ts';
import { MAX_DELAY_MS, MAX_TIMERS } from '../../limits.ts';
import type { Guest, ReaderHost, RequestKind } from './request-kind.ts';

export interface TimerRequest {
  kind: 'timer';
  id: number;
  delayMs: number;
  /** As in an agent's request. */
  items?: ItemPlace[];
}

export const timerRequests: RequestKind<TimerRequest> = { install, createReader, inRace: 'timeout' };

function install(globals: Record<string, unknown>, { ask, show, onAnswer, cancel, currentStages }: Guest): void {
  globals.setTimeout = function setTimeout(callback: unknown, delayMs?: unknown): number {
    if (typeof callback !== 'function') throw new TypeError('setTimeout() takes a function.');
    const id = ask<number>('request', 'timer', Number(delayMs), currentStages());
    onAnswer(id, () => {
      try {
        callback();
      } catch (error) {
        ask('warn', `Ignored an error in a timer's function: ${show(error)}`);
      }
    });
    return id;
  };
  globals.clearTimeout = function clearTimeout(id: unknown): void {
    cancel('timer', Number(id));
  };
}

function createReader(host: ReaderHost) {
  return (id: number, [delayMs, stages]: unknown[]): TimerRequest => {
    if (host.waitingCount() >= MAX_TIMERS)
      throw new RangeError(`The script reached its limit of ${MAX_TIMERS} waiting timers.`);
    return {
      kind: 'timer',
      id,
      delayMs: Math.min(Math.max(Number(delayMs) || 0, 0), MAX_DELAY_MS),
      ...host.places.of(stages),
    };
  };
}
