import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { openDatabase } from '../../electron/engine/store/database.ts';
import { FIRST_NOTES, NOTES, PICTURE } from './moves.ts';
import { plansOf, type Scenario, scriptOf } from './scenario.ts';
import { setupFiles } from './setup-files.ts';
import { pngOf } from '../support/media-files.ts';

const IN_MEMORY = '/dev/shm';
const [base, onDisk] = [makeBase(fs.existsSync(IN_MEMORY) ? IN_MEMORY : os.tmpdir()), makeBase(os.tmpdir())];

function makeBase(parent: string): string {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(parent, 'fanout-simulation-')));
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function write(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

/** A store and a repository are made once, since copying them is quicker than making them. */
const ready = { home: path.join(base, 'home'), project: path.join(base, 'project') };
openDatabase(ready.home).close();
write(path.join(ready.project, NOTES), FIRST_NOTES);
fs.writeFileSync(path.join(ready.project, PICTURE), pngOf(2, 2));
write(
  path.join(ready.project, '.claude', 'settings.json'),
  JSON.stringify({ permissions: { defaultMode: 'acceptEdits', allow: ['Edit(trusted/**)'] } }),
);
for (const command of [
  'init -q --template=',
  'config user.name test',
  'config user.email test@example.com',
  'add .',
  'commit -qm first',
])
  execFileSync('git', command.split(' '), { cwd: ready.project, env: { PATH: process.env.PATH, HOME: base } });

let histories = 0;

export function createFolders(scenario: Scenario) {
  // The shell sandbox has a /dev of its own, so a command could not write to a project in memory.
  const hasCommands = plansOf(scenario).some(({ moves }) => moves.includes('command'));
  // Names of one length, since a path in a prompt counts towards its price.
  const root = path.join(hasCommands ? onDisk : base, String(++histories).padStart(9, '0'));
  const [home, project, user] = [path.join(root, 'home'), path.join(root, 'project'), path.join(root, 'user')];
  fs.cpSync(ready.home, home, { recursive: true });
  fs.cpSync(ready.project, project, { recursive: true, filter: (file) => scenario.git || !file.endsWith('.git') });
  write(path.join(user, '.claude', 'workflows', 'job.js'), scriptOf(scenario));
  for (const [file, text] of Object.entries(setupFiles(scenario))) write(path.join(root, file), text);
  return {
    home,
    project,
    user,
    /** The project's own hook makes this file. */
    hookTrace: path.join(user, 'hook-ran'),
    /** A file of the project; empty if there is none. */
    read: (name: string) =>
      fs.existsSync(path.join(project, name)) ? fs.readFileSync(path.join(project, name), 'utf8') : '',
    /** A file as the last commit has it. */
    committed: (name: string) =>
      execFileSync('git', ['show', `HEAD:${name}`], { cwd: project, env: { PATH: process.env.PATH } }).toString(),
    write: (name: string, text: string) => write(path.join(project, name), text),
    remove: () => fs.rmSync(root, { recursive: true, force: true }),
  };
}
