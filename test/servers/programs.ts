import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { installWithApt } from '../../scripts/system-packages.ts';
import { APP_ROOT } from '../support/workspace.ts';

const CACHE = path.join(APP_ROOT, '.cache');

const isInstalled = (program: string) => spawnSync(program, ['--version'], { stdio: 'ignore' }).status === 0;

/** The one on the PATH, else conda-forge's, installed on first use. */
export function llamaServer(): string {
  return isInstalled('llama-server') ? 'llama-server' : path.join(fromCondaForge('llama.cpp'), 'llama-server');
}

/** A package's command, installed on first use. It is kept out of package.json so that `npm ci` stays small. */
export function fromNpm(spec: string, command: string, ...options: string[]): string {
  const prefix = path.join(CACHE, spec.replace(/\W+/g, '-'));
  const program = path.join(prefix, 'node_modules', '.bin', command);
  if (!fs.existsSync(program)) {
    const quietly = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    execFileSync('npm', ['install', '--prefix', prefix, ...quietly, ...options, spec], { stdio: 'inherit' });
  }
  return program;
}

/** The folder of programs from these conda-forge packages, which are installed together on first use. */
export function fromCondaForge(...specs: string[]): string {
  const prefix = path.join(CACHE, specs.join().replace(/\W+/g, '-'));
  if (!fs.existsSync(path.join(prefix, 'bin'))) {
    if (!isInstalled('micromamba')) throw new Error(`These tests need micromamba, to install ${specs.join(', ')}.`);
    const options = ['--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge'];
    execFileSync('micromamba', ['create', ...options, ...specs], { stdio: 'inherit' });
  }
  return path.join(prefix, 'bin');
}

const JAVA_PACKAGES = ['libmaven-resources-plugin-java', 'libmaven-compiler-plugin-java', 'libsurefire-java', 'junit4'];

/** Debian's Maven repository, with the usual plugins and JUnit, which are installed on first use. */
export function debianMavenRepository(): string {
  const isComplete = () => JAVA_PACKAGES.every((name) => fs.existsSync(`/var/lib/dpkg/info/${name}.md5sums`));
  if (!isComplete()) installWithApt(...JAVA_PACKAGES);
  if (!isComplete()) throw new Error(`These tests need "sudo apt-get install ${JAVA_PACKAGES.join(' ')}".`);
  return '/usr/share/maven-repo';
}
