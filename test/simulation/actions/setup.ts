import fs from 'node:fs';
import path from 'node:path';
import { type Actions, must } from '../contract.ts';
import { UNUSED_RULE } from '../setup-files.ts';

export const setupActions = {
  'add or remove a scoped rule': {
    weight: 1,
    async run({ call, folders }) {
      const file = path.join(folders.user, '.claude', 'rules', 'elsewhere.md');
      const isAdded = !fs.existsSync(file);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      if (isAdded) fs.writeFileSync(file, `---\npaths: elsewhere/**\n---\n${UNUSED_RULE}`);
      else fs.rmSync(file);
      const { loaded } = await call('setup.report', {});
      must(loaded.some(({ source }) => source === file) === isAdded, 'A change to the rules counts at once');
      return isAdded ? 'added' : 'removed';
    },
  },
} satisfies Actions;
