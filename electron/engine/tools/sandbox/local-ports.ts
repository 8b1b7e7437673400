import type { Env } from '../../config/places.ts';
import { findProgram } from '../../system/platform/programs.ts';
import { shellQuote } from '../../system/shell-quote.ts';
import { sandboxKind } from '../../system/platform/traits.ts';

/** A relay that hasn't begun to listen after this many looks, 10 ms apart, has failed. */
const MAX_LOOKS = 1000;
/** How long a client that has finished sending may wait for its reply. socat would give it half a second. */
const REPLY_WAIT_S = 600;

/** The entries that let the sandbox's proxy connect to these ports of the user's machine, and to no others. */
export const portHosts = (ports: string[]): string[] => ports.map((port) => `localhost:${port}`);

/** The ports among such entries. Seatbelt opens them directly. */
export const portsIn = (hosts: string[]): number[] =>
  hosts.flatMap((host) => /^localhost:(\d+)$/.exec(host)?.[1] ?? []).map(Number);

/**
 * Shell commands that make the user's ports appear on the loopback interface that a command has to itself on Linux.
 * A database's client knows nothing of proxies, so a relay listens on each port and tunnels through the proxy.
 */
export function portRelays(ports: string[], env: Env): string[] {
  if (sandboxKind() !== 'bubblewrap' || ports.length === 0) return [];
  const socat = `${shellQuote(findProgram('socat', env) ?? 'socat')} -t ${REPLY_WAIT_S}`;
  const proxy = 'proxyport=$FANOUT_PROXY_PORT,proxyauth=$FANOUT_PROXY_USER:$FANOUT_PROXY_PASSWORD';
  return [...new Set(ports)].map((port) => {
    const rest = `fork,reuseaddr,backlog=1024 "PROXY:127.0.0.1:localhost:${port},${proxy}"`;
    // The first form serves both IPv4 and IPv6, and fails on a kernel without IPv6.
    const relay = `${socat} TCP6-LISTEN:${port},ipv6only=0,${rest} || ${socat} TCP4-LISTEN:${port},${rest}`;
    const hex = Number(port).toString(16).toUpperCase().padStart(4, '0');
    const wait = `for _ in {1..${MAX_LOOKS}}; do grep -qs ':${hex} 0*:0000 0A' /proc/net/tcp{,6} && break; sleep 0.01; done`;
    // In a subshell, so that a `wait` in the command doesn't wait for the relay.
    return `({ ${relay}; } >/dev/null 2>&1 & ${wait})`;
  });
}
