// Bundles the app into dist/. A part whose sources are unchanged is skipped; `--clean` starts from nothing.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { InlineConfig } from 'vite';
import manifest from '../package.json' with { type: 'json' };

const root = path.join(import.meta.dirname, '..');
const dist = path.join(root, 'dist');

/** An app that is running still loads the lazy chunks of the build that it started from. */
const KEEP_OLD_CHUNKS_MS = 15 * 60_000;

interface Part {
  name: string;
  sources: string[];
  outDir: string;
  chunkDir: string;
  configs(): InlineConfig[] | Promise<InlineConfig[]>;
  /** Adds what the bundler doesn't make. */
  finish?(staging: string): void;
}

/** What ships in node_modules holds native code or WebAssembly. Everything else is bundled, even zod, which ships for its types. */
const external = ['electron', ...Object.keys(manifest.dependencies).filter((name) => name !== 'zod')];

/**
 * Node pays for each file that it loads, and the bundler would cut what every run needs into dozens. So each group is
 * one chunk: the modules that it matches, and whatever they import that no earlier group took. The light groups come
 * first, so that neither a thread nor `fanout --help` loads the engine.
 */
const startUpChunks = Object.entries({
  problem: /\/shared\/problem\.ts$/,
  common: /\/(shared\/(format|json)|script\/(limits|model-name|tool-list|schema\/schema-check))\.ts$/,
  sandbox: /\/script\/sandbox\/sandbox\.ts$/,
  system: /\/system\/(paths|file-errors|shell-quote|deadline|platform\/programs)\.ts$/,
  processes: /\/(process-tree|locks|spawn-program|seatbelt|local-ports|read-picture|tools\/output|mcp\/session)\.ts$/,
  door: /\/(app\/door|library\/fanout|shared\/(usage|providers|known-servers|reuse-text|protocol\/wire))\.ts$/,
  terminal: /\/terminal\/(terminal|option-values|with-fanout|progress|report)\.ts$/,
  engine: /\/app\/engine\.ts$/,
}).map(([name, pattern]) => ({ name, test: (id: string) => pattern.test(id.replaceAll(path.sep, '/')) }));

function forNode(input: Record<string, string>, format: 'es' | 'cjs'): InlineConfig {
  const extension = format === 'es' ? 'js' : 'cjs';
  return {
    root,
    ssr: { noExternal: true, external },
    build: {
      ssr: true,
      target: 'node24',
      rolldownOptions: {
        input,
        external: ['bufferutil', 'utf-8-validate'],
        output: {
          format,
          entryFileNames: `[name].${extension}`,
          chunkFileNames: '[name]-[hash].js',
          ...(format === 'es' && { codeSplitting: { groups: startUpChunks } }),
          comments: false,
          // Less to read at each start. Names stay, for the stack traces in the log. So do line breaks, since Node
          // prints the whole line on which an uncaught error was thrown. One character beyond ASCII would double a file's size in memory.
          minify: { compress: true, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
        },
      },
    },
  };
}

/** The library's types. They reach only `contract.ts` and the protocol, so a user needs none of our dev dependencies. */
function emitTypes(staging: string): void {
  const tsc = path.join(path.dirname(fileURLToPath(import.meta.resolve('typescript/package.json'))), 'bin', 'tsc');
  const output = ['--declaration', '--emitDeclarationOnly', '--rootDir', root, '--outDir', path.join(staging, 'types')];
  const common = [tsc, '--ignoreConfig', '--noCheck', '--strict', '--module', 'preserve', ...output];
  for (const input of [
    ['electron/hosts/library/contract.ts', 'shared/problem.ts'],
    ['--noResolve', 'electron/index.ts'],
  ]) {
    execFileSync(process.execPath, [...common, ...input], { cwd: root, stdio: 'inherit' });
  }
}

const entries = {
  index: 'electron/index.ts',
  main: 'electron/main.ts',
  cli: 'electron/cli.ts',
  worker: 'electron/engine/script/sandbox/worker.ts',
  tools: 'electron/engine/tools/thread-entry.ts',
};

const parts: Part[] = [
  {
    name: 'engine',
    sources: ['electron', 'shared'],
    outDir: dist,
    chunkDir: dist,
    configs: () => [forNode(entries, 'es'), forNode({ preload: 'electron/preload.ts' }, 'cjs')],
    finish: emitTypes,
  },
  {
    name: 'renderer',
    sources: ['renderer', 'shared'],
    outDir: path.join(dist, 'renderer'),
    chunkDir: path.join(dist, 'renderer', 'assets'),
    async configs() {
      const { default: react } = await import('@vitejs/plugin-react');
      // The content security policy allows no data: fonts, so nothing is inlined.
      const build = { target: 'es2024', assetsInlineLimit: 0, chunkSizeWarningLimit: 1000 };
      return [{ root: path.join(root, 'renderer'), plugins: [react()], build }];
    },
  },
];

function filesUnder(folder: string): string[] {
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
}

function fingerprint({ sources }: Part): string {
  const files = sources.flatMap((folder) => filesUnder(path.join(root, folder)));
  const inputs = [...files.filter((file) => !file.endsWith('.test.ts')), import.meta.filename];
  const stamps = [...inputs, path.join(root, 'package.json')].map((file) => `${file} ${fs.statSync(file).mtimeMs}`);
  return hash('sha256', stamps.join('\n'));
}

/** Chunks land before the entries that name them, so dist/ is whole at every moment. */
function publish(staging: string, outDir: string): void {
  const isEntry = (file: string) => Number(/^(\w+\.c?js|index\.html)$/.test(path.relative(staging, file)));
  for (const file of filesUnder(staging).toSorted((a, b) => isEntry(a) - isEntry(b))) {
    const target = path.join(outDir, path.relative(staging, file));
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.renameSync(file, target);
  }
}

function removeOldChunks(chunkDir: string): void {
  for (const file of filesUnder(chunkDir)) {
    const isOld = fs.statSync(file).mtimeMs < Date.now() - KEEP_OLD_CHUNKS_MS;
    if (isOld && path.dirname(file) === chunkDir) fs.rmSync(file);
  }
}

async function buildPart(part: Part): Promise<void> {
  const stampFile = path.join(part.outDir, '.built');
  const stamp = fingerprint(part);
  if (fs.existsSync(stampFile) && fs.readFileSync(stampFile, 'utf8') === stamp) return;
  const { build, mergeConfig } = await import('vite');
  fs.mkdirSync(path.join(root, '.cache'), { recursive: true });
  const staging = fs.mkdtempSync(path.join(root, '.cache', 'build-'));
  try {
    const common: InlineConfig = {
      configFile: false,
      logLevel: 'warn',
      build: { outDir: staging, emptyOutDir: false, reportCompressedSize: false },
    };
    for (const config of await part.configs()) await build(mergeConfig(config, common));
    part.finish?.(staging);
    publish(staging, part.outDir);
    fs.writeFileSync(stampFile, stamp);
    removeOldChunks(part.chunkDir);
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
}

// Whatever the caller's shell says, or React's slow development build would be bundled.
process.env.NODE_ENV = 'production';
if (process.argv.includes('--clean')) fs.rmSync(dist, { recursive: true, force: true });
for (const part of parts) {
  await buildPart(part).catch((error: unknown) => {
    console.error(`The ${part.name} did not build.`, error instanceof Error ? error.message : error);
    process.exitCode = 1;
  });
}
