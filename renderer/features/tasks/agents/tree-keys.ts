import type { TreeRow } from '../store/tree-rows.ts';

const PAGE_ROWS = 12;

export type TreeMove = { do: 'activate' | 'open' | 'fold' | 'unfold'; row: TreeRow };

/** What a key does in the tree, as the ARIA tree pattern has it. `index` is -1 while no row is active. */
export function treeMove(rows: TreeRow[], index: number, key: string): TreeMove | null {
  const row = rows[index];
  const activate = (next: number): TreeMove | null => {
    const target = rows[Math.max(0, Math.min(rows.length - 1, next))];
    return target ? { do: 'activate', row: target } : null;
  };
  const steps: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: PAGE_ROWS,
    PageUp: -PAGE_ROWS,
    Home: -Infinity,
    End: Infinity,
  };
  const step = steps[key];
  if (step !== undefined) return activate(index + step);
  if (!row) return null;
  if (key === 'Enter' || key === ' ') return { do: row.kind === 'agent' ? 'open' : row.open ? 'fold' : 'unfold', row };
  if (key === 'ArrowRight' && row.kind !== 'agent') return row.open ? activate(index + 1) : { do: 'unfold', row };
  if (key !== 'ArrowLeft') return null;
  if (row.kind !== 'agent') return { do: 'fold', row };
  return activate(rows.findLastIndex((other, at) => at < index && other.kind !== 'agent'));
}
