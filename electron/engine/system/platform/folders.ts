import os from 'node:os';
import path from 'node:path';
import type { Variables } from './environment.ts';

/** Where this system keeps the user's files, programs' data, and the settings that an administrator manages. */
export function systemFolders(env: Variables): { userHome: string; appData: string; managedDir: string } {
  const userHome = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || os.homedir();
  if (process.platform === 'darwin') {
    const support = 'Library/Application Support';
    return { userHome, appData: path.join(userHome, support), managedDir: `/${support}/ClaudeCode` };
  }
  if (process.platform === 'win32') {
    const appData = env.APPDATA || path.join(userHome, 'AppData', 'Roaming');
    return { userHome, appData, managedDir: 'C:\\Program Files\\ClaudeCode' };
  }
  return { userHome, appData: env.XDG_CONFIG_HOME || path.join(userHome, '.config'), managedDir: '/etc/claude-code' };
}
