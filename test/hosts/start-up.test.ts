import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { APP_ROOT } from '../support/workspace.ts';

function loadedWith(file, found = new Set()) {
  if (found.has(file)) return found;
  found.add(file);
  const text = fs.readFileSync(path.join(APP_ROOT, 'dist', file), 'utf8');
  for (const [, name] of text.matchAll(/^import (?:.* from )?"\.\/(.+)";$/gm)) loadedWith(name, found);
  return found;
}

// One shared module in the wrong chunk is enough to make `fanout --help`, or each script's thread, load the whole engine.
test.each(['cli.js', 'index.js', 'worker.js'])('%s starts without the engine', (entry) => {
  const chunks = [...loadedWith(entry)].map((file) => file.split('-')[0]);
  expect(chunks).toContain('problem');
  expect(chunks).not.toContain('engine');
});
