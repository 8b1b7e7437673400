import { messageOf, Problem } from '../../../shared/problem.ts';
import type { TestFailure } from './accounts/account-form.ts';
import { StreamFault } from './providers/provider.ts';

export type FaultKind =
  /** 429. */
  | 'limited'
  | 'overloaded'
  /** Any other fault of the server's own. */
  | 'server'
  | 'unreachable'
  /** The reply began and never finished. */
  | 'cut'
  /** No request on this account can succeed until the user acts. */
  | 'account'
  | 'contextFull'
  | 'rejected';

export interface Fault {
  kind: FaultKind;
  /** What to look at, and what the provider said. */
  cause: TestFailure['cause'];
  message: string;
  retryAfterMs?: number | undefined;
  headers?: Headers | undefined;
}

/** What the errors of the SDKs have in common. */
interface ApiError {
  status?: number;
  headers?: Headers;
  apiMessage?: string | null;
  errorCode?: string | null;
  details?: { paths?: unknown } | null;
  code?: string | null;
  type?: string | null;
}

const MAX_QUOTED_CHARACTERS = 400;
const OUT_OF_MONEY =
  /spend_limit_reached|insufficient_quota|billing_|You have reached your specified|credit balance is too low/;
/** Each server has its own sentence for a full context, so this goes by what the sentence is about. */
const TOO_LONG = new RegExp(
  [
    'context[ _-](length|window|size|limit|overflow)|\\bn_ctx\\b|max_(model|seq)_len',
    '(prompt|input|conversation|messages?)( is| are)? too (long|large)|too many (input |prompt )?tokens',
    'reduce the length of the (messages|prompt|input)',
    'max(imum|imal)? (allowed )?(prompt|input|model|sequence) (length|tokens)',
    '(prompt|input) (length|tokens?|token count)\\b.{0,40}\\bexceed|exceed.{0,40}\\btoken limit',
  ].join('|'),
  'i',
);
/** Bedrock's wording begins "Too many tokens", which would otherwise read as a full context. */
const THROTTLED = /rate_limit|throttling|too many (tokens|requests), please wait/i;
/** OpenAI's 429 for one request that is larger than a whole minute's rate limit, which no wait can cure. */
const NEVER_FITS = /\bRequest too large for\b/;
const REFUSED_MIDWAY =
  /invalid_request_error|invalid_prompt|validationException|_policy\b|policy_violation|data_residency_mismatch|\b(\w+_)?image_\w+|\w_image\b/;
/** Local servers answer 500 for a picture that they can't use, though no retry would help. */
const BAD_MEDIA =
  /media_processing_failed|image_dimensions_too_large|image input|failed to (load|process|decode) (the )?image|unsupported content\[\]\.type/i;
/** Bedrock answers 403 to cache breakpoints on a model that has no cache, though the key is good. */
const NO_CACHING = /did not allow prompt caching/;
const BAD_CERTIFICATE = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_TLS/;
const NO_CREDENTIALS = /credentials/i;
const RESET_HEADER = /^(anthropic|x)-ratelimit-.*reset/;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const LATEST_EPOCH_SECONDS = 1e11;

export function classify(error: unknown, began: boolean, now: number): Fault {
  if (error instanceof StreamFault) return { kind: error.kind, cause: 'other', message: error.message };
  const { status, headers, apiMessage, errorCode, code, type, details } = (
    error instanceof Error ? error : {}
  ) as ApiError;
  // Some SDKs begin with the status, which each message below gives itself.
  const said = quoted(apiMessage ?? messageOf(error)).replace(new RegExp(`^${status} `), '');
  const clues = `${errorCode} ${code} ${type} ${said}`;
  const fault = (kind: FaultKind, cause: Fault['cause'], message: string): Fault => {
    return { kind, cause, message, headers, retryAfterMs: headers && retryAfterMs(headers, status, now) };
  };
  if (status === 402 || OUT_OF_MONEY.test(clues)) {
    return fault(
      'account',
      'other',
      `The account can't spend more: ${said}. Raise its limit with the provider, or choose another account.`,
    );
  }
  if (NEVER_FITS.test(said)) return fault('contextFull', 'other', `The account takes no request this large: ${said}.`);
  if (status === 429 || (began && THROTTLED.test(clues)))
    return fault('limited', 'other', `The account's limit was reached: ${said}.`);
  if (BAD_MEDIA.test(clues)) {
    const where = Array.isArray(details?.paths) ? ` (${details.paths.join(', ')})` : '';
    return fault('rejected', 'other', `A picture or PDF was refused: ${said}${where}.`);
  }
  if (status === 413 || TOO_LONG.test(clues))
    return fault('contextFull', 'other', `The model's context is full: ${said}.`);
  if (status === 529 || status === 503 || /overloaded|service ?unavailable/i.test(clues))
    return fault('overloaded', 'other', `The provider is overloaded: ${said}.`);
  if (status === undefined) {
    if (REFUSED_MIDWAY.test(clues)) return fault('rejected', 'other', `Refused: ${said}.`);
    return began ? fault('cut', 'other', `The reply broke off: ${said}.`) : connectionFault(error, said);
  }
  if (status >= 500 || status === 408 || status === 409)
    return fault('server', 'other', `The provider failed (${status}): ${said}.`);
  if (status === 401 || (status === 403 && !NO_CACHING.test(said))) {
    return fault(
      'account',
      'key',
      `The key was refused (${status}): ${said}. Check the key and what it may use, or choose another account.`,
    );
  }
  const cause = causeOfRefusal(status, said);
  return fault('rejected', cause, `Refused (${status}): ${said}.${NEXT_STEPS[cause] ?? ''}`);
}

/** Cut between words, since half of a key could no longer be recognised and hidden. */
function quoted(text: string): string {
  const start = text.slice(0, MAX_QUOTED_CHARACTERS);
  return (start === text ? text : start.replace(/\S*$/, '')).replace(/[.\s]+$/, '');
}

const NEXT_STEPS: Partial<Record<Fault['cause'], string>> = {
  tools: ' Choose a model that can call tools.',
  region: " Check the account's region.",
  model: " Check the model's name, and that the account may use it.",
  url: " Check the account's URL.",
};

function causeOfRefusal(status: number, said: string): Fault['cause'] {
  if (/support.*tool|tool.*(support|require)/i.test(said)) return 'tools';
  if (/\b(region|location)\b/i.test(said)) return 'region';
  if (/model|deployment/i.test(said)) return 'model';
  return status < 400 || status === 404 || status === 405 ? 'url' : 'other';
}

function connectionFault(error: unknown, said: string): Fault {
  const chain: Error[] = [];
  for (let link = error; link instanceof Error && !chain.includes(link); link = link.cause) chain.push(link);
  const codes = chain.map((link) => (link as ApiError).code).join();
  const problem = chain.find((link) => link instanceof Problem);
  if (BAD_CERTIFICATE.test(codes)) {
    const advice = `The server's certificate isn't trusted: ${chain.at(-1)?.message}. Point NODE_EXTRA_CA_CERTS at its authority.`;
    return { kind: 'account', cause: 'certificate', message: problem?.message ?? advice };
  }
  if (problem) return { kind: 'account', cause: 'key', message: problem.message };
  if (chain.some((link) => NO_CREDENTIALS.test(link.name + link.message) || link.name.includes('Authentication'))) {
    return {
      kind: 'account',
      cause: 'key',
      message: `No cloud credentials were found: ${said}. Sign in with the cloud's own tool, or enter a key.`,
    };
  }
  const root = chain.at(-1)?.message ?? '';
  const why = said.includes(root) ? said : `${said} (${root})`;
  return {
    kind: 'unreachable',
    cause: 'url',
    message: `The model's endpoint can't be reached: ${why}. Check the account's URL, the network and any proxy.`,
  };
}

/** `retry-after` in either of its forms; else, for a 429, when the last of the exhausted limits resets. */
function retryAfterMs(headers: Headers, status: number | undefined, now: number): number | undefined {
  const after = headers.get('retry-after');
  const stated = [
    parseFloat(headers.get('retry-after-ms') ?? ''),
    after ? Number(after) * 1000 : NaN,
    Date.parse(after ?? '') - now,
  ].find(Number.isFinite);
  if (stated !== undefined || status !== 429) return stated;
  const resets = [...headers]
    .filter(([name]) => RESET_HEADER.test(name) && Number(headers.get(name.replace('reset', 'remaining'))) === 0)
    .map(([, value]) => msUntil(value, now))
    .filter((ms) => ms > 0);
  return resets.length > 0 ? Math.max(...resets) : undefined;
}

/** Providers write a reset as a date, as seconds or milliseconds since 1970, or as a span such as `1h2m3.5s`. */
function msUntil(reset: string, now: number): number {
  const span = [...reset.matchAll(/([\d.]+)(ms|[hms])/g)];
  if (span.length > 0) return span.reduce((ms, [, count, unit = '']) => ms + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  if (!/^[\d.]+$/.test(reset)) return Date.parse(reset) - now;
  return Number(reset) * (Number(reset) < LATEST_EPOCH_SECONDS ? 1000 : 1) - now;
}
