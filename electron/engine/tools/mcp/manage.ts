import { Problem } from '../../../../shared/problem.ts';
import type { McpForm, McpServerRow, McpState } from '../../../../shared/protocol/mcp.ts';
import { ownSettingsFile } from '../../config/settings/layers.ts';
import type { ToolPorts } from '../tool.ts';
import { maskFor } from './connection.ts';
import { entryFor, ownServers, writeOwnServer } from './own-servers.ts';
import { type McpServer, prefixOf } from './server.ts';
import type { McpServers } from './servers.ts';
import { signInUrlOf } from './session.ts';
import { signInFor } from './sign-ins.ts';

/** What the user can do to one project's servers. */
export class McpManager {
  readonly #servers;
  readonly #ports;
  readonly #signingIn = new Map<string, { cancel: AbortController; outcome: Promise<McpState> }>();

  constructor(servers: McpServers, ports: ToolPorts) {
    this.#servers = servers;
    this.#ports = ports;
  }

  rows(): McpServerRow[] {
    const ownFile = ownSettingsFile(this.#ports.places);
    const { mcpSources, unsupported } = this.#ports.settings();
    const rows = this.#servers.configured().map((server) => {
      const { name, config, state } = server;
      const source = mcpSources[name]?.source ?? '';
      // An address may hold a password, or a token in its query.
      const target =
        config.type === 'http'
          ? config.url.replace(/(?<=\/\/)[^/]*@|[?#].*/g, '')
          : [config.command, ...config.args].join(' ');
      const signedIn = this.#signInOf(server)?.exists() ?? false;
      return { name, target: maskFor(config, this.#ports)(target), source, isOwn: source === ownFile, signedIn, state };
    });
    const unused = Object.keys(ownServers(this.#ports.places)).filter((name) => !rows.some((row) => row.name === name));
    const off = unused.map((name): McpServerRow => {
      const message = unsupported.find((text) => text.includes(`MCP server ${name} `)) ?? 'It is switched off.';
      return { name, target: '', source: ownFile, isOwn: true, signedIn: false, state: { status: 'off', message } };
    });
    return [...rows, ...off];
  }

  add(form: McpForm): void {
    const name = form.name.trim();
    const entry = entryFor({ ...form, name, target: form.target.trim() });
    if (this.rows().some((row) => prefixOf(row.name).toLowerCase() === prefixOf(name).toLowerCase())) {
      throw new Problem('exists', `There is already a server named ${name}. Give this one another name.`);
    }
    writeOwnServer(this.#ports.places, name, entry);
  }

  remove(name: string): void {
    const { isOwn, source, state } = this.#row(name);
    if (!isOwn) throw new Problem('locked', `${name} comes from ${source}. Remove it there.`);
    const server = state.status === 'off' ? undefined : this.#server(name);
    writeOwnServer(this.#ports.places, name, undefined);
    if (server) this.#forgetSignIn(server);
  }

  async test(name: string): Promise<McpState> {
    const { state } = this.#row(name);
    return state.status === 'off' ? state : this.#server(name).test().finally(this.#servers.retain());
  }

  /** Returns the address for the user's browser. A second sign-in to the same server ends the first. */
  async signIn(name: string): Promise<string> {
    const server = this.#server(name);
    const signIn = this.#signInOf(server);
    if (!signIn || server.config.type !== 'http') {
      throw new Problem('bad-input', `${name} has no sign-in: it is a local program, or has an Authorization header.`);
    }
    // The earlier one may hold the only port that the server will answer to.
    this.#signingIn.get(name)?.cancel.abort();
    const cancel = new AbortController();
    const signal = AbortSignal.any([cancel.signal, this.#servers.closing]);
    const { address, finished } = await signIn.begin(name, server.config, signal);
    const outcome = finished.then(() => this.#startAfresh(server));
    // Nobody may be left to hear of a failure, if the window has closed.
    outcome.catch(() => undefined);
    this.#signingIn.get(name)?.cancel.abort();
    this.#signingIn.set(name, { cancel, outcome });
    return address;
  }

  awaitSignIn(name: string): Promise<McpState> {
    const outcome = this.#signingIn.get(name)?.outcome;
    if (!outcome) throw new Problem('not-found', `No sign-in to ${name} is under way.`);
    return outcome;
  }

  async signOut(name: string): Promise<void> {
    const server = this.#server(name);
    if (this.#forgetSignIn(server)) await this.#startAfresh(server);
  }

  /** A session belongs to whoever was signed in when it began. */
  async #startAfresh(server: McpServer): Promise<McpState> {
    await Promise.allSettled([server.stop()]);
    return this.test(server.name);
  }

  /** Returns whether there were tokens. */
  #forgetSignIn(server: McpServer): boolean {
    this.#signingIn.get(server.name)?.cancel.abort();
    const signIn = this.#signInOf(server);
    const existed = signIn?.exists() ?? false;
    signIn?.forget();
    return existed;
  }

  #signInOf({ config }: McpServer) {
    const url = signInUrlOf(config);
    return url === undefined ? undefined : signInFor(url, this.#ports);
  }

  #row(name: string): McpServerRow {
    return this.rows().find((row) => row.name === name) ?? refuseUnknown(name);
  }

  #server(name: string): McpServer {
    return this.#servers.configured().find((server) => server.name === name) ?? refuseUnknown(name);
  }
}

function refuseUnknown(name: string): never {
  throw new Problem(
    'not-found',
    `No MCP server named ${name} is in use. A folder's own count only once it is trusted.`,
  );
}
