// Run as a script, it installs what the shell sandbox needs on Linux, if that is missing.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export function onPath(command: string): string[] {
  return (process.env.PATH ?? '').split(path.delimiter).map((folder) => path.join(folder, command));
}

const isInstalled = (command: string) => onPath(command).some((file) => fs.existsSync(file));

/** Says whether it could try: that takes apt, and being root. */
export function installWithApt(...packages: string[]): boolean {
  if (process.getuid?.() !== 0 || !isInstalled('apt-get')) return false;
  const options = { stdio: 'inherit', env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } } as const;
  spawnSync('apt-get', ['update', '-qq'], options);
  spawnSync('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...packages], options);
  return true;
}

const hasSandbox = () => ['bwrap', 'socat', 'ps'].every(isInstalled);

if (import.meta.main && process.platform === 'linux' && !hasSandbox()) {
  installWithApt('bubblewrap', 'socat', 'procps');
  if (!hasSandbox()) {
    console.error('The tests need the shell sandbox. Install it: "sudo apt-get install bubblewrap socat procps".');
    process.exitCode = 1;
  }
}
