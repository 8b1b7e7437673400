import os from 'node:os';
import manifest from '../../../../package.json' with { type: 'json' };
import { KEY_STORAGE_TEXT } from '../../../../shared/accounts.ts';
import { messageOf } from '../../../../shared/problem.ts';
import type { Check, DoctorReport } from '../../../../shared/protocol/doctor.ts';
import { findPlaces, type Places } from '../../config/places.ts';
import { Accounts } from '../../models/accounts/accounts.ts';
import { openDatabase, storeProblem } from '../../store/database.ts';
import { systemClock } from '../../system/clock.ts';
import { withUsualPath } from '../../system/platform/environment.ts';
import { createConfigs } from '../configs.ts';
import type { EngineOptions, Flags } from '../door.ts';
import { keyStorageOf } from './key-storage.ts';
import { checkGit, checkRipgrep, checkSandbox, checkShell } from './program-checks.ts';
import { platformName } from '../../system/platform/traits.ts';

interface Asked {
  quick?: boolean;
  /** The flags of the session that asks, since `--no-sandbox` changes what is worth checking. */
  flags?: Flags;
}

/** Tries what Fanout needs of this machine, with no network. It uses no engine, since a broken store keeps one from opening. */
export async function examine(
  options: EngineOptions,
  { quick = false, flags = {} }: Asked = {},
): Promise<DoctorReport> {
  const env = withUsualPath(options.env);
  const places = findPlaces(env, options.appRoot);
  const { sandbox: isOn } = createConfigs({ places, env, clock: systemClock }).get(null, flags).settings();
  const { account: pinned, cipher } = options;
  const accounts = new Accounts({ home: places.home, env, pinned, cipher, onChanged: () => undefined });
  const checks = await Promise.all([
    checkGit(env),
    checkShell(env),
    checkSandbox(env, { isOn, quick }),
    checkRipgrep(env),
    Promise.try(checkStore, places, quick),
    checkKeychain(options),
    Promise.try(checkAccount, accounts),
  ]);
  const clean = (text: string) => withoutFolders(accounts.redact(text), places);
  return {
    fanout: manifest.version,
    node: process.versions.node,
    system: `${platformName()} ${os.release()} ${process.arch}`,
    checks: checks.map((check) => ({ ...check, detail: clean(check.detail) })),
  };
}

/** The paths of these folders usually contain the user's name, which a shared report should not. */
function withoutFolders(text: string, { home, userHome, resourcesDir }: Places): string {
  const names = [
    [home, '$FANOUT_HOME'],
    [resourcesDir.replace(/[\\/]resources$/, ''), '<Fanout>'],
    [userHome, '~'],
  ] as const;
  return names.reduce((rest, [folder, name]) => (folder.length > 1 ? rest.replaceAll(folder, () => name) : rest), text);
}

/** Each of the store's problems says what to do about it. */
function checkStore({ home }: Places, quick: boolean): Check {
  const name = 'store';
  let db: ReturnType<typeof openDatabase> | undefined;
  try {
    db = openDatabase(home);
    // This reads the whole store, which would hold up a window.
    if (!quick && db.pragma('quick_check(1)', { simple: true }) !== 'ok') {
      throw Object.assign(new Error('The check failed.'), { code: 'SQLITE_CORRUPT' });
    }
    return { name, status: 'ok', detail: `Format ${String(db.pragma('user_version', { simple: true }))}.` };
  } catch (error) {
    return { name, status: 'failed', detail: messageOf(storeProblem(error, db?.name) ?? error) };
  } finally {
    db?.close();
  }
}

async function checkKeychain(options: EngineOptions): Promise<Check> {
  const storage = await keyStorageOf(options);
  const check = { name: 'keychain', detail: KEY_STORAGE_TEXT[storage] } as const;
  if (storage !== 'no-keyring') return { ...check, status: 'ok' };
  const remedy = 'Install and unlock GNOME Keyring or KWallet, start Fanout again, then remove and add your accounts.';
  return { ...check, status: 'warning', remedy };
}

/** An account's name, address and command are the user's own words, so only its provider is given. */
function checkAccount(accounts: Accounts): Check {
  const failed = (detail: string, remedy?: string): Check => ({ name: 'account', status: 'failed', detail, remedy });
  try {
    const rows = accounts.list();
    const chosen = rows.find((row) => row.chosen);
    const detail = `${chosen?.provider}, ${chosen?.source === 'stored' ? 'saved' : 'from the environment'}`;
    if (chosen?.test === 'failed')
      return failed(
        `${detail}; its last test failed.`,
        'Press Test in Settings, or run "fanout account test", to see why.',
      );
    if (chosen)
      return {
        name: 'account',
        status: 'ok',
        detail: `${detail}; ${chosen.test === 'passed' ? 'tested' : 'not tested'}.`,
      };
    if (rows.length > 0) return failed('None is chosen.', 'Choose one in Settings, or with "fanout account use".');
    const add = 'Connect a model in Settings, run "fanout account add", or set ANTHROPIC_API_KEY.';
    return failed('There is none.', accounts.sharingAdvice() ?? add);
  } catch (error) {
    return failed(messageOf(error));
  }
}
