import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { tryJson } from '../../../../shared/json.ts';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import type { Media } from '../../../../shared/protocol/media.ts';
import { describePicture, parsePicture } from '../files/read-picture.ts';
import { capped } from '../output.ts';

const MAX_PICTURES = 10;

export interface McpOutput {
  content: string;
  media?: Media[];
}

/** What the model is given of a server's result. Throws a `Problem` if the result is an error. */
export async function outputOf({ content, structuredContent, isError }: CallToolResult): Promise<McpOutput> {
  const media: Media[] = [];
  const texts: string[] = [];
  for (const part of content) texts.push(await textOf(part, isError ? undefined : media));
  if (structuredContent !== undefined && !texts.some((text) => repeats(text, structuredContent))) {
    texts.push(JSON.stringify(structuredContent));
  }
  const text = capped(texts.filter(Boolean).join('\n') || '[No output]');
  if (isError) throw new Problem('mcp-tool-failed', text);
  return { content: text, ...(media.length > 0 && { media }) };
}

/** A picture is added to `media`. A bad one is only named, because the call has had its effect by now. */
async function textOf(part: CallToolResult['content'][number], media: Media[] | undefined): Promise<string> {
  if (part.type === 'text') return part.text;
  if (part.type === 'resource_link') return [part.uri, part.name, part.description].filter(Boolean).join(' - ');
  const { mimeType = 'binary data', ...held } = part.type === 'resource' ? part.resource : part;
  if ('text' in held) return held.text;
  const bytes = Buffer.from('blob' in held ? held.blob : held.data, 'base64');
  if (mimeType.startsWith('text/')) return bytes.toString();
  if (!mimeType.startsWith('image/') || !media) return `[${mimeType} left out]`;
  if (media.length === MAX_PICTURES) return `[A picture was left out: a result may hold ${MAX_PICTURES}.]`;
  try {
    const picture = await parsePicture('It', bytes);
    media.push(picture);
    return `[Picture: ${describePicture(picture)}]`;
  } catch (error) {
    return `[A picture was left out. ${messageOf(error)}]`;
  }
}

/** Servers are asked to repeat their structured result as text, and the model need not pay for it twice. */
function repeats(text: string, structured: unknown): boolean {
  return isDeepStrictEqual({ result: text }, structured) || isDeepStrictEqual(tryJson(text), structured);
}
