import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { WebSocketServer, type WebSocket } from 'ws';
import { tryJson } from '../../../shared/json.ts';
import { messageOf, Problem } from '../../../shared/problem.ts';
import type { Client } from '../../engine/app/door.ts';
import { readPageFile } from './page-files.ts';

const LOOPBACK = '127.0.0.1';
const MAX_MESSAGE_BYTES = 32 * 2 ** 20;
/** A page that has stopped reading is dropped. It takes a new snapshot when it reconnects. */
const MAX_UNSENT_BYTES = 128 * 2 ** 20;
const NOT_JSON = 1007;

interface Refusal {
  status: number;
  text: string;
}

export interface WebHost {
  url: string;
  close(): Promise<void>;
}

export async function startWebHost(options: { client: Client; appRoot: string; port: number }): Promise<WebHost> {
  const token = randomBytes(24).toString('base64url');
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });
  const server = http.createServer((request, response) => void answer(request, response, options.appRoot, token));
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    const status = refusalFor(request, token)?.status ?? (addressOf(request)?.pathname === '/feed' ? null : 404);
    if (status) socket.end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
    else sockets.handleUpgrade(request, socket, head, (page) => connect(options.client, page));
  });
  return {
    url: `http://${LOOPBACK}:${await listen(server, options.port)}/?token=${token}`,
    async close() {
      for (const page of sockets.clients) page.terminate();
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function listen(server: http.Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    throw new Problem('port', `Port ${port} can't be used (${messageOf(error)}). Choose another with --port.`);
  }
  const address = server.address();
  return address && typeof address === 'object' ? address.port : port;
}

function addressOf(request: http.IncomingMessage): URL | null {
  return URL.parse(request.url ?? '', `http://${LOOPBACK}`);
}

/** The Host check defeats DNS rebinding; the Origin check, other pages in the same browser; the token, other users. */
function refusalFor(request: http.IncomingMessage, token: string): Refusal | null {
  const { host = '', origin } = request.headers;
  const ownHosts = [LOOPBACK, 'localhost'].map((name) => new URL(`http://${name}:${request.socket.localPort}`).host);
  if (!ownHosts.includes(host.toLowerCase())) return { status: 403, text: 'Fanout answers only on its own address.' };
  if (origin !== undefined && origin !== `http://${host.toLowerCase()}`) {
    return { status: 403, text: 'Fanout answers only its own page.' };
  }
  const address = addressOf(request);
  // Scripts and fonts are the same for everyone, and the page can't add a token to their addresses.
  if (address?.pathname.startsWith('/assets/')) return null;
  const digest = (text: string) => hash('sha256', text, 'buffer');
  if (timingSafeEqual(digest(address?.searchParams.get('token') ?? ''), digest(token))) return null;
  return { status: 401, text: 'Open the whole address that Fanout printed when it started, with its token.' };
}

async function answer(request: http.IncomingMessage, response: http.ServerResponse, appRoot: string, token: string) {
  const refuse = ({ status, text }: Refusal) =>
    response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
  const refusal = refusalFor(request, token);
  if (refusal) return refuse(refusal);
  if (request.method !== 'GET' && request.method !== 'HEAD') return refuse({ status: 405, text: 'Use GET.' });
  const file = await readPageFile(appRoot, addressOf(request)?.pathname ?? '');
  return file ? response.writeHead(200, file.headers).end(file.body) : refuse({ status: 404, text: 'Not found.' });
}

function connect(client: Client, socket: WebSocket): void {
  const connection = client.connect((message) => {
    if (socket.bufferedAmount > MAX_UNSENT_BYTES) socket.terminate();
    else socket.send(JSON.stringify(message));
  });
  socket.on('message', (data: Buffer) => {
    const message = tryJson(data.toString());
    if (message === undefined) socket.close(NOT_JSON, 'A message must be JSON.');
    else connection.receive(message);
  });
  socket.on('error', () => socket.terminate());
  socket.on('close', () => connection.close());
}
