import { agentMark, type Mark, MARK_TONES } from '../status/state-text.ts';
import type { AgentList } from '../store/agent-list.ts';
import { type Filter, filterAgents, isFiltered } from '../store/tree-rows.ts';
import type { MosaicLayout } from './mosaic-layout.ts';

type Look = Mark | 'filteredOut';

/** Calm states are faint, so that the few cells that matter stand out. */
const OPACITY: Partial<Record<Look, number>> = {
  filteredOut: 0.08,
  queued: 0.18,
  paused: 0.18,
  stopped: 0.45,
  reused: 0.55,
  done: 0.6,
};

export type Paint = (agents: AgentList, filter: Filter) => void;

/** Clears the canvas for one layout and theme. The function returned paints only the cells whose look has changed. */
export function createPainter(canvas: HTMLCanvasElement, { pitch, cell, columns, height }: MosaicLayout): Paint {
  const scale = devicePixelRatio;
  const pixels = (length: number) => Math.round(length * scale);
  [canvas.width, canvas.height] = [pixels(columns * pitch), pixels(height)];
  const context = canvas.getContext('2d');
  const theme = getComputedStyle(canvas);
  // Read once: each reading would make the browser work out the page's styles ahead of its frame.
  const colours = new Map(Object.values(MARK_TONES).map((tone) => [tone, theme.getPropertyValue(`--${tone}`)]));
  const painted: Look[] = [];
  let brush: Look | undefined;

  return (agents, filter) => {
    if (!context) return;
    const matches = isFiltered(filter) ? new Set(filterAgents(agents, filter)) : null;
    agents.forEach((agent, index) => {
      const look = matches?.has(agent) === false ? 'filteredOut' : agentMark(agent);
      if (painted[index] === look) return;
      if (brush !== look) {
        context.fillStyle = colours.get(look === 'filteredOut' ? 'muted' : MARK_TONES[look]) ?? '';
        context.globalAlpha = OPACITY[look] ?? 1;
        brush = look;
      }
      const [left, top] = [(index % columns) * pitch, Math.floor(index / columns) * pitch];
      const [x, y] = [pixels(left), pixels(top)];
      const box = [x, y, pixels(left + cell) - x, pixels(top + cell) - y] as const;
      if (painted[index]) context.clearRect(...box);
      context.fillRect(...box);
      painted[index] = look;
    });
  };
}
