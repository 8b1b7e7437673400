// What the system that Fanout runs on can do. Other code asks these, and never compares a system's name.

/** As Node names it, for prompts and reports. */
export const PLATFORM = process.platform;

/** How commands are confined. Bubblewrap gives each its own network, processes and mounts, and Seatbelt doesn't. */
export const SANDBOX_KIND = PLATFORM === 'win32' ? null : PLATFORM === 'darwin' ? 'seatbelt' : 'bubblewrap';

/** Whether `/bin/sh` is there, and a child can lead a process group that one signal ends. */
export const IS_POSIX = PLATFORM !== 'win32';

export const PATH_SEPARATORS = IS_POSIX ? '/' : /[\\/]/;

/** Windows lets only administrators and developers make a symbolic link to a file. */
export const CAN_LINK_FILES = IS_POSIX;
