import { hash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import { readJsonObject, writeJson } from '../../config/files.ts';
import type { McpServerConfig } from '../../config/settings/settings-shape.ts';
import { inThread } from '../thread.ts';
import type { ToolPorts } from '../tool.ts';
import type { OAuthCredentials } from './oauth.ts';

const SIGN_IN_DEADLINE_MS = 600_000;

const Secrets = z.object({
  tokens: z.object({ access_token: z.string(), refresh_token: z.string().optional() }),
  client: z.object({ client_secret: z.string().optional() }),
});

/** By file. A refresh token often works only once, so all who find a token expired share one refresh. */
const refreshes = new Map<string, Promise<void>>();

/**
 * The tokens for one address. They are kept like keys: in a file that only the user can read, encrypted by the
 * keychain where the host has one, and masked in every result.
 */
export function signInFor(url: string, { places, models: { keyring } }: Pick<ToolPorts, 'places' | 'models'>) {
  const folder = path.join(places.home, keyring.encrypts ? 'sign-ins-desktop' : 'sign-ins');
  const file = path.join(folder, `${hash('sha256', url)}.json`);

  /** A damaged file counts as none, since signing in again replaces it. */
  async function read(): Promise<OAuthCredentials | undefined> {
    const { sealed } = readJsonObject(file).data;
    if (typeof sealed !== 'string') return undefined;
    const credentials: unknown = await keyring
      .open(sealed)
      .then(JSON.parse)
      .catch(() => undefined);
    const { data } = Secrets.safeParse(credentials);
    if (!data) return undefined;
    for (const secret of [...Object.values(data.tokens), data.client.client_secret]) keyring.remember(secret ?? '');
    return credentials as OAuthCredentials;
  }
  const token = async () => (await read())?.tokens?.access_token;
  const save = async (credentials: OAuthCredentials) =>
    writeJson(file, { sealed: await keyring.seal(JSON.stringify(credentials)) });

  async function refresh(refused: string): Promise<void> {
    const credentials = await read();
    if (credentials?.tokens?.access_token !== refused || !credentials.tokens.refresh_token) return;
    const fresh = await inThread('refreshSignIn', { url, credentials }).catch(() => undefined);
    // The user may have signed out meanwhile.
    if (fresh && (await token()) === refused) await save(fresh);
  }

  return {
    exists: (): boolean => fs.existsSync(file),
    forget: (): void => fs.rmSync(file, { force: true }),
    /** Makes a request with the token, and again with a refreshed one if the server refuses it. */
    async authorise<Answer>(request: (token: string | undefined) => Promise<Answer>): Promise<Answer> {
      const used = await token();
      return request(used).catch(async (error: unknown) => {
        if (!needsSignIn(error) || used === undefined) throw error;
        if (!refreshes.has(file))
          refreshes.set(
            file,
            refresh(used).finally(() => refreshes.delete(file)),
          );
        await refreshes.get(file);
        const fresh = await token();
        if (fresh === used) throw error;
        return request(fresh);
      });
    },
    /** `finished` settles once the user has answered in the browser and the tokens are saved. */
    async begin(name: string, { headers, oauth }: Extract<McpServerConfig, { type: 'http' }>, cancel: AbortSignal) {
      const id = randomUUID();
      const late = AbortSignal.timeout(SIGN_IN_DEADLINE_MS);
      const fail = (error: unknown): never => {
        const why = cancel.aborted ? 'it was cancelled' : late.aborted ? 'it took too long' : messageOf(error);
        throw new Problem('mcp-failed', `The sign-in to ${name} did not finish: ${why.replace(/\.$/, '')}.`);
      };
      const address = await inThread('beginSignIn', { id, url, headers, oauth }).catch(fail);
      // A job whose signal has already aborted is never sent, and this one must be, to close its port.
      const stop = new AbortController();
      const finished = inThread('finishSignIn', id, { signal: stop.signal }).then(save, fail);
      for (const signal of [cancel, late]) signal.addEventListener('abort', () => stop.abort());
      if (cancel.aborted) stop.abort();
      return { address, finished };
    },
  };
}

export const needsSignIn = (error: unknown): boolean => error instanceof Problem && error.code === 'mcp-needs-sign-in';
