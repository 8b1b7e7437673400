// Importing this makes scripts run on the main thread, in the real QuickJS.
import { EventEmitter } from 'node:events';
import { syncBuiltinESMExports } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import threads from 'node:worker_threads';
import type { ToWorker } from '../../electron/engine/script/sandbox/worker-messages.ts';

const BLANK_PAGE = Buffer.alloc(65_536);

let scriptsAtWork = 0;
export const scriptsAreAtWork = () => scriptsAtWork > 0;

let newestMemory: WebAssembly.Memory;
WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
  construct: (Memory, limits, subclass) => (newestMemory = Reflect.construct(Memory, limits, subclass)),
});
const { createScriptRunner } = await import('../../electron/engine/script/sandbox/script-runner.ts');

/** A QuickJS instance that can be put back as it was before its first script. That is far quicker than making another. */
async function createRunner() {
  const starting = createScriptRunner();
  const memory = newestMemory;
  const answer = await starting;
  const pages = new Map<number, Uint8Array>();
  for (let at = 0; at < memory.buffer.byteLength; at += BLANK_PAGE.length) {
    const page = new Uint8Array(memory.buffer, at, BLANK_PAGE.length);
    // A blank page is free stack or heap, which is written before it is read.
    if (!BLANK_PAGE.equals(page)) pages.set(at, page.slice());
  }
  return { answer, reset: () => pages.forEach((page, at) => new Uint8Array(memory.buffer).set(page, at)) };
}
const freeRunners: ReturnType<typeof createRunner>[] = [];

/** Stands in for a script's thread, which takes longer to start than a whole history takes to play. */
class ScriptThread extends EventEmitter {
  readonly performance = { eventLoopUtilization: () => ({ active: 0 }) };
  readonly #runner = freeRunners.pop() ?? createRunner();
  #isEnded = false;
  ref() {}
  unref() {}
  async terminate(): Promise<void> {
    if (this.#isEnded) return;
    this.#isEnded = true;
    (await this.#runner).reset();
    freeRunners.push(this.#runner);
  }
  cpuUsage = async () => ({ user: 0, system: 0 });
  postMessage(message: ToWorker): void {
    scriptsAtWork++;
    void this.#runner.then(async ({ answer, reset }) => {
      await nextTurn();
      scriptsAtWork--;
      if (this.#isEnded) return;
      const answered = structuredClone(answer(structuredClone(message)));
      if (answered.kind === 'tick' && answered.tick.ending) reset();
      this.emit('message', answered);
    });
  }
}

threads.Worker = new Proxy(threads.Worker, {
  construct: (Worker, [file, options]) =>
    /sandbox.worker\.ts$/.test(String(file)) ? new ScriptThread() : new Worker(file, options),
});
syncBuiltinESMExports();

// QuickJS is the only WebAssembly in the engine, so one compilation serves every instance.
let quickjs: WebAssembly.Module | undefined;
Object.assign(WebAssembly, {
  async instantiate(bytes: BufferSource, imports: WebAssembly.Imports) {
    const module = (quickjs ??= new WebAssembly.Module(bytes));
    return { module, instance: new WebAssembly.Instance(module, imports) };
  },
});
