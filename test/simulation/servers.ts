import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startMcpWebServer } from '../support/mcp-web-server.ts';

/** What has reached the two loopback servers in this history. */
export const served = { pages: 0, mcpCalls: 0 };

export const PAGE_TEXT = 'A page';
const pages = createServer((_request, response) => {
  served.pages++;
  response.writeHead(200, { 'content-type': 'text/plain' }).end(PAGE_TEXT);
});
await once(pages.listen(0, '127.0.0.1'), 'listening');
export const PAGE_URL = `http://127.0.0.1:${(pages.address() as AddressInfo).port}/`;

const mcp = await startMcpWebServer();
mcp.result = () => ({ content: [{ type: 'text', text: `Call ${++served.mcpCalls}` }] });
export const MCP_URL = mcp.url;

export function closeServers(): void {
  pages.close().closeAllConnections();
  mcp.close();
}
