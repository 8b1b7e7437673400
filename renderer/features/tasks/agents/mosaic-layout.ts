const MAX_PITCH = 10;
const MIN_PITCH = 2;

export interface MosaicLayout {
  /** From one cell's corner to the next, in CSS pixels. */
  pitch: number;
  cell: number;
  columns: number;
  height: number;
}

/** Cells are 8 px, and shrink until every agent fits in `maxHeight`. */
export function mosaicLayout(count: number, width: number, maxHeight: number): MosaicLayout {
  for (let pitch = MAX_PITCH; ; pitch--) {
    const columns = Math.max(1, Math.floor(width / pitch));
    const height = Math.ceil(count / columns) * pitch;
    if (height <= maxHeight || pitch === MIN_PITCH)
      return { pitch, cell: pitch - Math.floor((pitch + 2) / 5), columns, height };
  }
}

export function cellAt({ pitch, columns }: MosaicLayout, x: number, y: number): number {
  const column = Math.floor(x / pitch);
  return column < 0 || column >= columns ? -1 : Math.floor(y / pitch) * columns + column;
}
