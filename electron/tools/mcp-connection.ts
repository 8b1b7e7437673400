import type { CallToolResult, Transport } from '@modelcontextprotocol/client';
import { messageOf, Problem } from '../../shared/problem.ts';
import type { McpServerConfig } from '../config/settings-shape.ts';
import { childEnv } from '../permissions/child-env.ts';
import { capped, createOutput } from './output.ts';
import { killTree } from './process-tree.ts';
import type { ToolPorts } from './tool.ts';

const START_DEADLINE_MS = 30_000;
const CALL_DEADLINE_MS = 300_000;

export interface McpConnection {
  tools: { name: string; description?: string; inputSchema: Record<string, unknown> }[];
  call(tool: string, input: Record<string, unknown>, signal: AbortSignal): Promise<string>;
  close(): Promise<void>;
}

interface Start {
  name: string;
  config: McpServerConfig;
  signal: AbortSignal;
  onClose: () => void;
}

export async function connectMcp({ name, config, signal, onClose }: Start, ports: ToolPorts): Promise<McpConnection> {
  const { Client } = await import('@modelcontextprotocol/client');
  const client = new Client({ name: 'fanout', version: '1' });
  const errors = createOutput(1000);
  const { transport, pid } = await openTransport(config, ports, (text) => errors.add(text));
  async function close(): Promise<void> {
    // Servers are often started through a launcher such as npx, which passes no signal on.
    const id = pid();
    if (id !== null) await killTree(id);
    await client.close();
  }
  try {
    signal.throwIfAborted();
    await client.connect(transport, { signal, timeout: START_DEADLINE_MS });
    const { tools } = await client.listTools(undefined, { signal, timeout: START_DEADLINE_MS });
    client.onclose = onClose;
    return {
      tools,
      close,
      async call(tool, input, callSignal) {
        const options = { signal: callSignal, timeout: CALL_DEADLINE_MS };
        return textOf(await client.callTool({ name: tool, arguments: input }, options));
      },
    };
  } catch (error) {
    await close();
    throw new Problem(
      'mcp-failed',
      `The MCP server ${name} did not start: ${messageOf(error)}\n${errors.text()}`.trim(),
    );
  }
}

async function openTransport(
  config: McpServerConfig,
  ports: ToolPorts,
  onStderr: (text: string) => void,
): Promise<{ transport: Transport; pid: () => number | null }> {
  if (config.type === 'http') {
    const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
    const requestInit = { headers: config.headers };
    return { transport: new StreamableHTTPClientTransport(new URL(config.url), { requestInit }), pid: () => null };
  }
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const env = { ...childEnv(ports.env, ports.settings(), ports.models.secrets()), ...config.env };
  const { command, args } = config;
  const transport = new StdioClientTransport({ command, args, env, cwd: ports.root, stderr: 'pipe' });
  transport.stderr?.on('data', (bytes: Buffer) => onStderr(bytes.toString()));
  return { transport, pid: () => transport.pid };
}

function textOf({ content, structuredContent, isError }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return part.uri;
    return part.type === 'resource' && 'text' in part.resource ? part.resource.text : `[${part.type} left out]`;
  });
  const text = capped(parts.join('\n') || JSON.stringify(structuredContent) || '[No output]');
  if (isError) throw new Problem('mcp-tool-failed', text);
  return text;
}
