import { expect, test } from 'vitest';
import { cellAt, mosaicLayout } from './mosaic-layout.ts';

test('cells are 8 px for a usual run, and all of 10,000 agents fit the narrowest pane', () => {
  expect(mosaicLayout(200, 390, 130).cell).toBe(8);
  const layout = mosaicLayout(10_000, 316, 130);
  expect(layout.height).toBeLessThanOrEqual(130);
  expect(cellAt(layout, 315, layout.height - 1)).toBeGreaterThanOrEqual(9999);
});

test('a click beside the cells picks no agent', () => {
  expect(cellAt(mosaicLayout(200, 395, 130), 393, 0)).toBe(-1);
});
