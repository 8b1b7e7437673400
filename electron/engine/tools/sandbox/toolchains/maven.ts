import fs from 'node:fs';
import path from 'node:path';
import { realPath } from '../../../system/paths.ts';
import { findProgram } from '../../../system/platform/programs.ts';
import type { Seed, ToolchainSetting, Toolchain } from './toolchain.ts';

const LINKED = ['settings-security.xml', 'toolchains.xml', 'extensions.xml'];

export const maven: Toolchain = {
  name: 'maven',
  program: /\bmvn[wd]?\b/,
  manifests: ['pom.xml'],
  // After `mvn install` in a shared repository, one worktree would be tested against another's modules.
  sharing: 'workspace',
  plan(surroundings) {
    const { env, userHome, cwd, proxyPort, read } = surroundings;
    const options = env.MAVEN_OPTS ?? '';
    const property = (name: string) => options.split(`-D${name}=`).slice(1).at(-1)?.split(/\s/)[0];
    const javaHome = property('user.home') ?? userHome;
    const own = path.join(javaHome, '.m2');
    const settingsIn = (folder: string) =>
      read(path.join(folder, 'settings.xml'))
        .replace(/^\uFEFF|<!--[^]*?-->/g, '')
        .replace(/\$\{(user\.home|env\.HOME)\}/g, () => javaHome);
    const settings = settingsIn(own);
    // Settings that a command names replace the user's, so the proxy then goes in a copy of the installation's.
    const global = withProxy(installedSettings(env, settingsIn), proxyPort);
    const named = property('maven.repo.local') ?? /<localRepository>\s*([^<]*[^<\s])/.exec(settings)?.[1];
    const repository = path.resolve(cwd, named ?? path.join(own, 'repository'));
    const wrappers = path.join(env.MAVEN_USER_HOME || own, 'wrapper/dists');
    return {
      links: Object.fromEntries(LINKED.map((name) => [`.m2/${name}`, path.join(own, name)])),
      files: { '.m2/settings.xml': withProxy(settings, proxyPort), 'global.xml': global },
      seeds: [
        { from: repository, to: '.m2/repository', treat: artifactsIn(repository) },
        { from: wrappers, to: '.m2/wrapper/dists', treat: (name) => (name.includes('/') ? 'link' : 'copy') },
      ],
      // Before 3.9, Maven has no variable that names a settings file, so its idea of the user's home is moved.
      env: (home) => ({
        MAVEN_OPTS: `${options} -Duser.home=${home} -Dmaven.repo.local=${home}/.m2/repository`.trim(),
        MAVEN_USER_HOME: path.join(home, '.m2'),
        ...(namesSettings(surroundings) && { MAVEN_ARGS: `${env.MAVEN_ARGS ?? ''} -gs ${home}/global.xml`.trim() }),
      }),
    };
  },
};

function namesSettings({ script, env, cwd, read }: ToolchainSetting): boolean {
  const lines = script.match(/\bmvn[wd]?\s[^;&|]*/g) ?? [];
  const words = [...lines, env.MAVEN_ARGS ?? '', read(path.join(cwd, '.mvn/maven.config'))].join(' ');
  return /(^|\s)(-s|--settings)/.test(words) && !/(^|\s)(-gs|--global-settings)/.test(words);
}

function installedSettings(env: ToolchainSetting['env'], settingsIn: (folder: string) => string): string {
  const program = findProgram('mvn', env);
  return program ? settingsIn(path.join(realPath(program), '../../conf')) : '';
}

/** The user's own proxy can't be reached from the sandbox, so it is replaced. The text is written as UTF-8. */
function withProxy(settings: string, port: number | undefined): string {
  // Maven takes a proxy's password only from its settings, and each command has its own. The port can't be a variable.
  const proxies = `<proxies><proxy>
    <id>fanout-sandbox</id><protocol>http</protocol><host>localhost</host><port>${port}</port>
    <username>\${env.FANOUT_PROXY_USER}</username><password>\${env.FANOUT_PROXY_PASSWORD}</password>
    <nonProxyHosts>localhost|127.0.0.1</nonProxyHosts>
  </proxy></proxies>`;
  const rest = settings.replace(/<\?xml\s[^>]*>|<proxies\s*\/>|<proxies\b[^]*?<\/proxies\s*>/g, '').trim();
  if (rest === '' || /^<settings\b[^>]*\/>$/.test(rest)) return `<settings>${proxies}</settings>`;
  return rest.replace(/<\/settings\s*>/, (end) => proxies + end);
}

function artifactsIn(repository: string): Seed['treat'] {
  return (name) => {
    // Checksums are read only on download, and a failure that the user met should not be remembered here.
    if (/\.(sha1|md5|lastUpdated)$|^\.locks$/.test(name)) return 'skip';
    const [, artifact = '', version = ''] = /^(.+)\/([^/]+)\/[^/]+\.(?:jar|pom|zip|war|aar|gz|exe)$/.exec(name) ?? [];
    if (artifact === '' || version.endsWith('-SNAPSHOT')) return 'copy';
    // `mvn install` writes over what it installed before.
    return fs.existsSync(path.join(repository, artifact, 'maven-metadata-local.xml')) ? 'copy' : 'link';
  };
}
