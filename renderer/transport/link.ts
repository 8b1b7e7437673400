import type { ClientMessage, DesktopBridge, HostMessage } from '../../shared/protocol/wire.ts';

declare global {
  interface Window {
    fanout?: DesktopBridge;
  }
}

export interface LinkEvents {
  onOpen(): void;
  onMessage(message: HostMessage): void;
  onClose(): void;
}

const RECONNECT_MS = 1000;

function openSocket(events: LinkEvents): (message: ClientMessage) => void {
  const token = new URLSearchParams(location.search).get('token') ?? '';
  const address = `ws://${location.host}/feed?${new URLSearchParams({ token })}`;
  let socket = connect();
  function connect(): WebSocket {
    const next = new WebSocket(address);
    next.addEventListener('open', () => events.onOpen());
    next.addEventListener('message', ({ data }: MessageEvent<string>) => events.onMessage(JSON.parse(data)));
    next.addEventListener('close', () => {
      events.onClose();
      setTimeout(() => (socket = connect()), RECONNECT_MS);
    });
    return next;
  }
  return (message) => socket.send(JSON.stringify(message));
}

/** Connects to whichever host serves this page, and returns the function that sends to it. */
export function openLink(events: LinkEvents): (message: ClientMessage) => void {
  const bridge = window.fanout;
  if (!bridge) return openSocket(events);
  bridge.subscribe((message) => events.onMessage(message));
  queueMicrotask(() => events.onOpen());
  return (message) => bridge.send(message);
}
