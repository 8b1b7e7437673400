/** Cuts Markdown at blank lines outside code fences, so that of a streaming reply only the last block is parsed again. */
export function blocksOf(text: string): string[] {
  const blocks: string[] = [];
  let fenced = false;
  for (const part of text.split(/(?<=\n\r?\n)(?=\S)/)) {
    blocks.push(fenced ? `${blocks.pop()}${part}` : part);
    if ((part.match(/^ *(```|~~~)/gm)?.length ?? 0) % 2 === 1) fenced = !fenced;
  }
  return blocks;
}
