import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { APP_ROOT } from './workspace.ts';

/** A folder imports only from those after it. */
const ENGINE_LAYERS = 'desktop terminal web app chat runs agents tools permissions models config script store'.split(
  ' ',
);

function importsUnder(pattern: string): { file: string; target: string }[] {
  const files = fs.globSync(pattern, { cwd: APP_ROOT, exclude: ['**/*.test.ts'] });
  return files.flatMap((native) => {
    const file = native.replaceAll(path.sep, '/');
    const found = fs.readFileSync(path.join(APP_ROOT, file), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g);
    return [...found].map(([, name = '']) => ({
      file,
      target: name.startsWith('.') ? path.posix.join(file, '..', name) : name,
    }));
  });
}

const layerOf = (file: string) => (file.startsWith('electron/') ? ENGINE_LAYERS.indexOf(file.split('/')[1] ?? '') : -1);

test('each folder of the engine imports only from the layers below it', () => {
  const imports = importsUnder('electron/*/**/*.ts');
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(({ file, target }) => layerOf(target) >= 0 && layerOf(target) < layerOf(file))).toEqual([]);
});

test('only the desktop host imports Electron', () => {
  const users = importsUnder('{electron,renderer,shared}/**/*.{ts,tsx}').filter(({ target }) => target === 'electron');
  expect(users.filter(({ file }) => !/^electron\/(desktop\/|preload\.ts)/.test(file))).toEqual([]);
});

test('the engine and the page share nothing but shared/', () => {
  const imports = importsUnder('{electron,renderer,shared}/**/*.{ts,tsx}');
  const crossesOver = ({ file, target }: (typeof imports)[number]) =>
    /^(electron|renderer|e2e)\//.test(target) && target.split('/')[0] !== file.split('/')[0];
  expect(imports.filter(crossesOver)).toEqual([]);
});
