import v8 from 'node:v8';

/** Changing any flag makes V8 reject its cached code, so this waits until the program and its model's SDK are loaded. */
const START_UP_MS = 350;

/**
 * V8 sizes its heap by the machine's memory, and on a large machine lets garbage grow to several times what is live.
 * It also optimises code early, although in a fan-out of a thousand agents most of that work never pays for itself.
 * These flags are read each time that they matter, so they can be set after start-up.
 */
export function tuneV8(): void {
  setTimeout(() => {
    v8.setFlagsFromString('--semi-space-growth-factor=1');
    v8.setFlagsFromString('--heap-growing-percent=50');
    v8.setFlagsFromString('--invocation-count-for-maglev=1500');
    v8.setFlagsFromString('--invocation-count-for-turbofan=30000');
  }, START_UP_MS).unref();
}
