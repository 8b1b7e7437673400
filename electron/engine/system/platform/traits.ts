// What the system that Fanout runs on can do. The rest of the engine asks these, and never compares a system's name.

/** As Node names it, for prompts and reports. */
export const platformName = (): string => process.platform;

/** How commands are confined. Bubblewrap gives each its own network, processes and mounts, and Seatbelt doesn't. */
export function sandboxKind(): 'bubblewrap' | 'seatbelt' | null {
  if (process.platform === 'win32') return null;
  return process.platform === 'darwin' ? 'seatbelt' : 'bubblewrap';
}

/** Whether there is a `/bin/sh`, a child can lead a process group, and any user can link to a file. */
export const isPosix = (): boolean => process.platform !== 'win32';
