import path from 'node:path';
import { app, dialog, nativeTheme, shell } from 'electron';
import { z } from 'zod';
import type { ActionId } from '../../shared/actions.ts';
import { messageOf } from '../../shared/problem.ts';
import { createEngine, type Engine } from '../app/engine.ts';
import { findPlaces, type Env } from '../config/places.ts';
import { openInEditor } from '../web/system-editor.ts';
import { hardenApp, registerPageScheme, servePage } from './hardening.ts';
import { keychain } from './keychain.ts';
import { folderArgument, loginEnv } from './launch.ts';
import { openLogFile, type LogFile } from './log-file.ts';
import { installMenu } from './menu.ts';
import { showPresence } from './presence.ts';
import { guardQuit } from './quit.ts';
import { createMainWindow } from './window.ts';

const SecondLaunch = z.object({ folder: z.string() });

export async function startDesktop({ appRoot, argv, env }: { appRoot: string; argv: string[]; env: Env }) {
  const folder = folderArgument(argv, app.isPackaged);
  // The single-instance lock lives here too, so each FANOUT_HOME has an app of its own.
  app.setPath('userData', path.join(findPlaces(env, appRoot).home, 'desktop'));
  if (!app.requestSingleInstanceLock({ folder })) return app.quit();
  if (process.platform === 'win32') app.setAppUserModelId('app.fanout.desktop');
  registerPageScheme();
  hardenApp();
  try {
    const [fullEnv] = await Promise.all([loginEnv(env), app.whenReady()]);
    servePage(appRoot);
    await openApp(appRoot, fullEnv, folder);
  } catch (error) {
    dialog.showErrorBox('Fanout could not start', messageOf(error));
    app.exit(1);
  }
}

async function pickFolder(): Promise<string | null> {
  const { filePaths } = await dialog.showOpenDialog({ properties: ['openDirectory', 'createDirectory'] });
  return filePaths[0] ?? null;
}

function startEngine(appRoot: string, env: Env, project: string | undefined): { engine: Engine; log: LogFile } {
  let secrets = (): string[] => [];
  const log = openLogFile(findPlaces(env, appRoot).home, () => secrets());
  log.write(`Fanout ${app.getVersion()} started on ${process.platform}.`);
  const engine = createEngine({
    appRoot,
    env,
    flags: {},
    host: 'desktop',
    project,
    cipher: keychain,
    pickFolder,
    openFile: (file) => openInEditor(file, env),
    log: log.write,
  });
  secrets = () => engine.models.secrets();
  engine.runs.onSettled(({ id, status, error }) => log.write(`Run ${id} ${status}. ${error?.message ?? ''}`));
  process.on('uncaughtExceptionMonitor', (error) => log.write(error.stack ?? error.message));
  return { engine, log };
}

/** The title bar, menus and dialogs take the theme that the page has. */
async function followTheme(engine: Engine): Promise<void> {
  const apply = () => void (nativeTheme.themeSource = engine.project().config.settings().theme);
  let hasProject = (await engine.call('app.snapshot', {})).project !== null;
  if (hasProject) apply();
  engine.subscribe(({ events }) => {
    hasProject ||= events.some(({ type }) => type === 'project.opened');
    if (hasProject && events.some(({ type }) => type === 'project.opened' || type === 'config.changed')) apply();
  });
}

async function openApp(appRoot: string, env: Env, folder: string | undefined): Promise<void> {
  const { engine, log } = startEngine(appRoot, env, folder);
  await followTheme(engine);
  const window = createMainWindow({ appRoot, engine, log: log.write });

  function invoke(action: ActionId, runId?: string): void {
    window.show(() => engine.publish(`action:${action}`, () => ({ type: 'action.invoked', action, runId })));
  }
  function openFolder(folderPath: string): void {
    window.show();
    engine
      .call('project.open', { path: folderPath })
      .catch((error: unknown) => dialog.showErrorBox('The folder did not open', messageOf(error)));
  }

  installMenu({ invoke, openLog: () => void shell.openPath(log.path) });
  const { showTray } = await showPresence({ appRoot, engine, window, invoke });
  guardQuit({ engine, window, showTray, log: log.write });
  app.on('activate', () => window.show());
  app.on('open-file', (_event, file) => openFolder(file));
  app.on('second-instance', (_event, _argv, _cwd, data) => {
    const launch = SecondLaunch.safeParse(data);
    if (launch.success) openFolder(launch.data.folder);
    else window.show();
  });
  window.show();
}
