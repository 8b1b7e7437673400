import path from 'node:path';
import type { Handlers } from '../../../shared/protocol/commands.ts';
import { Problem } from '../../../shared/problem.ts';
import { commandNameFault, commandObstacle } from '../chat/saved-command.ts';
import { readScript } from '../config/workflows/workflow-library.ts';
import { parseScript } from '../script/parse/parse.ts';
import { filesDir } from '../runs/lifecycle/run-files.ts';
import { isInside } from '../system/paths.ts';
import { settleRenamed } from '../tools/sandbox/renamed-paths.ts';
import { listFolder, realFolder } from './folders.ts';
import type { Session } from './session.ts';

export function projectHandlers(session: Session) {
  const { places, noteConfigChange } = session.services;
  return {
    'project.open': (input) => session.open(input.path),
    'project.trust'({ trusted }) {
      session.config().setTrusted(trusted);
      noteConfigChange();
    },
    'project.needingTrust': () => session.config().needingTrust(),
    'renamed.settle'(input) {
      settleRenamed(places, session.project().root, input);
      noteConfigChange();
    },
    'folder.list': (input) => listFolder(realFolder(input.path || places.userHome, places)),
    'folder.pick': () => session.options.pickFolder?.() ?? null,
    'file.edit'(input) {
      const { root, config } = session.project();
      const file = path.resolve(input.path);
      const isRunScript = path.basename(file) === 'script.js' && isInside(filesDir(places, root), file);
      if (isRunScript || config.workflows().some((saved) => saved.path === file)) return session.openFile(file);
      throw new Problem('denied', `${file} is not a saved workflow or a run's script.`);
    },
  } satisfies Partial<Handlers>;
}

export function configHandlers(session: Session) {
  const { noteConfigChange, runPorts } = session.services;
  const config = () => session.config();
  return {
    'setting.list': () => config().rows(),
    'setting.set'({ key, value }) {
      config().set(key, value);
      // This is how the pane raises a daily cap, which a run's own flag would otherwise overrule.
      if (key === 'dailyCapUsd') runPorts.runs.dropReachedDailyCaps();
      noteConfigChange();
      return config().rows();
    },
    'setup.report': () => config().report(),
    'skill.list': () => config().skillRows(),
    'workflow.list': () => config().workflows(),
    'workflow.read'({ path }) {
      const saved = config().workflows();
      if (saved.some((workflow) => workflow.path === path)) return readScript(path).text;
      throw new Problem('unknown-workflow', `${path} is not a saved workflow. It may have been moved or deleted.`);
    },
    'workflow.save'(request) {
      const fault = request.name && commandNameFault(request.name);
      if (fault) throw new Problem('bad-input', `${fault} Choose another name.`);
      const saved = config().saveWorkflow(request);
      noteConfigChange();
      return { ...saved, obstacle: commandObstacle(config(), saved) };
    },
    'script.meta'({ script }) {
      const parsed = parseScript(script);
      return parsed.ok ? parsed.script.meta : null;
    },
    'script.check'({ script }) {
      const parsed = parseScript(script);
      return parsed.ok ? [] : [parsed.error];
    },
  } satisfies Partial<Handlers>;
}
