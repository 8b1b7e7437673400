import { messageOf, Problem } from '../../../shared/problem.ts';
import type { SettingRow, SettingValue } from '../../../shared/protocol/setting.ts';
import type { WorkflowRow } from '../../../shared/protocol/workflow.ts';
import type { AgentType } from './instructions/agent-file.ts';
import { pickAgentType } from './instructions/agent-types.ts';
import { inOneLook, keepFresh } from './fresh.ts';
import { instructionsFor } from './instructions/instructions.ts';
import type { ConfigContext } from './settings/layers.ts';
import { completeSettings } from './complete-settings.ts';
import { awaitingTrustIn, followProjectFiles, skillRows } from './project-files.ts';
import type { Skills } from './skills/skills.ts';
import type { SetupReport, SkillRow } from '../../../shared/protocol/setup.ts';
import { type SaveRequest, saveWorkflow } from './workflows/save-workflow.ts';
import { settingRows, writeSetting } from './settings/setting-rows.ts';
import type { Settings } from './settings/settings-shape.ts';
import { resolveSettings, settingsStamp } from './settings/settings.ts';
import { recordTrust } from './settings/trust.ts';
import { type SavedWorkflow, WorkflowLibrary } from './workflows/workflow-library.ts';
import { type Clock, every, systemClock } from '../system/clock.ts';
import { setupReport } from './setup-report.ts';

export type { AgentType, SavedWorkflow };

const POLL_MS = 1000;

/**
 * One project's settings, workflows and agent types, or with no `root` only the user's. Each method reflects the files
 * as they are now.
 */
export interface ProjectConfig {
  /** The same object until something changes. */
  settings(): Settings;
  setTrusted(trusted: boolean): void;
  /** What the folder's files ask for that depends on trust, in words, whether or not it has that trust. */
  needingTrust(): string[];
  rows(): SettingRow[];
  set(key: string, value: SettingValue): void;
  /** The same, of which only what does not count yet. */
  awaitingTrust(): string[];
  /** What every agent and conversation starts with. */
  instructions(): string;
  /** What is added when this file of the project is first read or edited. */
  instructionsFor(file: string): ReturnType<typeof instructionsFor>;
  skills(): Skills;
  /** The skills and commands that the user can type. */
  skillRows(): SkillRow[];
  /** What was loaded from where, and what was found and is not honoured. */
  report(): SetupReport;
  workflows(): WorkflowRow[];
  /** Throws a `Problem` if there is none, or if its file is broken. */
  findWorkflow(name: string, plugin?: string): SavedWorkflow;
  saveWorkflow(request: SaveRequest): { name: string; path: string };
  findAgentType(name: string, plugin?: string): AgentType | undefined;
  agentTypes(): AgentType[];
  /** The agent files that can't be read, each with its fault. */
  agentFileFaults(): string[];
  /** One line on the skills that are not wholly honoured. There can be too many to name each on a launch card. */
  skillWarnings(): string[];
  /** Tells of changed settings or workflows, within about a second. */
  watch(onChange: () => void): () => void;
  reload(): void;
}

export function openProjectConfig(context: ConfigContext): ProjectConfig {
  const { root, places, clock = systemClock } = context;
  const resolved = keepFresh(
    () => settingsStamp(context),
    () => resolveSettings(context),
    clock,
  );
  const files = followProjectFiles(context, () => resolved.get().settings);
  const { instructions, skills, agents, plugins } = files;
  const settings = completeSettings(() => resolved.get().settings, files);
  const library = new WorkflowLibrary(root, places, plugins);
  const reload = () => [resolved, library].forEach((kept) => kept.forget());
  const report = () =>
    inOneLook(() => setupReport(context, { settings: settings(), files, workflows: library.rows() }));
  const stamp = () => inOneLook(() => settingsStamp(context) + library.stamp() + JSON.stringify(report()));

  return {
    settings,
    setTrusted(trusted) {
      if (root === null) throw new Problem('no-project', 'No project is open. Open a folder first.');
      recordTrust(places, root, trusted);
      reload();
    },
    needingTrust() {
      const untrusted = resolveSettings(context, false).settings;
      return awaitingTrustIn(
        untrusted,
        followProjectFiles(context, () => untrusted),
      );
    },
    awaitingTrust: () => awaitingTrustIn(resolved.get().settings, files),
    rows: () => settingRows(resolved.get()),
    set(key, value) {
      writeSetting(places, resolved.get(), key, value);
      resolved.forget();
    },
    instructions: () => instructions.get().text,
    instructionsFor: (file) => instructionsFor(file, instructions.get(), files.access()),
    skills: () => skills.get(),
    skillRows: () => skillRows(files),
    report,
    workflows: () => library.rows(),
    findWorkflow: (name, plugin) => library.find(name, plugin),
    saveWorkflow: (request) => saveWorkflow(root, places, request),
    findAgentType: (name, plugin) => pickAgentType(agents.get().types, name, plugin),
    agentTypes: () => agents.get().types,
    agentFileFaults: () => agents.get().faults,
    skillWarnings() {
      const { unsupported } = skills.get().findings;
      return unsupported.length > 1
        ? [`${unsupported[0]} Settings > Loaded, or \`fanout config\`, has ${unsupported.length - 1} more on skills.`]
        : unsupported;
    },
    watch: (onChange) => poll(clock, stamp, onChange),
    reload,
  };
}

/** Polled, because most of these folders don't exist until the user makes them, and `fs.watch` needs them to. */
function poll(clock: Clock, stamp: () => string, onChange: () => void): () => void {
  const read = () => {
    try {
      return stamp();
    } catch (error) {
      return messageOf(error);
    }
  };
  let last = read();
  return every(clock, POLL_MS, () => {
    const previous = last;
    last = read();
    if (last !== previous) onChange();
  });
}
