import { entriesOf } from '../../config/files.ts';
import type { Scope } from '../../permissions/contract.ts';
import { commandEnv } from '../../permissions/secrets/child-env.ts';
import { isFolder } from '../../system/paths.ts';
import { hideKeys } from '../../tools/hidden-keys.ts';
import { applyMasks, masksFor } from '../../tools/shell/hidden-secrets.ts';
import type { DialoguePorts } from './dialogue.ts';

/** Text that is still arriving is held back once its end matches this much of a secret's start. */
const TELLING_CHARS = 4;

export interface Masking {
  whole: (text: string) => string;
  /** For text that may end half-way through a secret. */
  partial: (text: string) => string;
}

/** An outside agent has the user's variables and no sandbox, so whatever it says may quote any of their secrets. */
export async function maskingFor(
  { env, settings, models, permissions }: DialoguePorts,
  scope: Scope,
): Promise<Masking> {
  const { inProject, inHome } = await permissions.closedSecrets(scope, []);
  const files = [...inProject, ...inHome.flatMap((file) => (isFolder(file) ? entriesOf(file) : file))];
  const masks = masksFor(commandEnv(env, settings(), []).secrets, files);
  const whole = (text: string) => hideKeys(applyMasks(text, masks), models.secrets());
  return {
    whole,
    partial(text) {
      const shown = whole(text);
      const begun = [...masks.keys(), ...models.secrets()].flatMap((secret) => {
        const at = shown.indexOf(secret.slice(0, TELLING_CHARS), shown.length - secret.length);
        return at >= 0 && secret.startsWith(shown.slice(at)) ? at : [];
      });
      return shown.slice(0, Math.min(shown.length, ...begun));
    },
  };
}
