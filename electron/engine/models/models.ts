import { setImmediate as nextTurn } from 'node:timers/promises';
import { Problem } from '../../../shared/problem.ts';
import type { Account, AccountRow, AccountTest } from '../../../shared/protocol/account.ts';
import type { Publish, Snapshot } from '../../../shared/protocol/events.ts';
import type { Effort, ModelChoice } from '../../../shared/protocol/model.ts';
import type { Env, Places } from '../config/places.ts';
import type { Flags, Settings } from '../config/settings/settings-shape.ts';
import type { Db } from '../store/database.ts';
import type { AccountForm } from './accounts/account-form.ts';
import { tryAccount } from './accounts/account-trial.ts';
import { Accounts } from './accounts/accounts.ts';
import type { StopWarming } from './cache/keep-warm.ts';
import { Caps } from './limits/caps.ts';
import { factsOf } from './pricing/catalog.ts';
import { createConnections } from './accounts/connections.ts';
import { blocked, ModelError, type ModelRequest, type ResolvedModel, type Send, type SendContext } from './contract.ts';
import type { KeyCipher } from './accounts/keys.ts';
import { createLedger, type Ledger } from './pricing/ledger.ts';
import { createOutsideSpending, type OutsideSpending } from './pricing/outside-spending.ts';
import { pricing, usageOf, type PriceAt } from './pricing/prices.ts';
import { effortFor, modelIdOn, withinAllowlist, type Selected } from './accounts/selection.ts';
import { Sender, type Route } from './send.ts';
import { hasOwnSearch, searchTheWeb } from './web-search.ts';
import { type Clock, systemClock } from '../system/clock.ts';
import type { Fetch } from './http.ts';
import type { Network } from './providers/provider.ts';
import { createBatches } from './batches/batches.ts';
import type { BatchTracker } from './batches/tracker.ts';
import { batchesOf, PROVIDERS } from '../../../shared/providers.ts';

const DAY_MS = 24 * 3_600_000;

interface ModelsOptions {
  db: Db;
  places: Places;
  env: Env;
  clock?: Clock;
  fetch?: Fetch | undefined;
  flags: Flags;
  cipher?: KeyCipher | undefined;
  settingsFor: (project: string | null) => Settings;
  publish: Publish;
}

interface Wanted {
  choice: ModelChoice;
  /** What `inherit` means, and where a barred model falls back to. */
  inherited?: ModelChoice | undefined;
  effort: Effort | null;
  project: string | null;
}

export interface ModelOutlook {
  contextTokens: number;
  priceAt: PriceAt;
}

export interface Models {
  clock: Clock;
  send: Send;
  /** Keeps what the request before `next` left in the cache from expiring, for as long as that pays. */
  keepWarm: (next: ModelRequest, context: SendContext) => StopWarming;
  /** As known now, which may be more than when the model was resolved. */
  outlookOf: (model: ResolvedModel, project: string) => ModelOutlook;
  /** The mean length of a phase's replies in this process, for which each of its next requests needs room under a cap. */
  usualReplyTokens: (runId: string, phase: string) => number;
  resolve: (wanted: Wanted) => { model: ResolvedModel; effort: Effort | null; warning?: string };
  /** What an agent pays for a prompt of a given size; `null` where the price is unknown. */
  priceOf: (model: ResolvedModel, project: string | null) => PriceAt;
  search: (query: string, model: ResolvedModel, context: SendContext) => Promise<string>;
  hasSearch: (model: ResolvedModel) => boolean;
  accounts: {
    list: () => AccountRow[];
    /** The account that this process was told to use, until the user chooses another. */
    pinned: () => string | undefined;
    get: (name: string) => Account;
    save: Accounts['save'];
    share: Accounts['share'];
    test: (form: AccountForm) => Promise<AccountTest>;
    noteTest: (form: AccountForm, ok: boolean) => Promise<void>;
    choose: (name: string) => void;
    remove: (name: string) => void;
  };
  /** The keys known so far. */
  secrets: () => string[];
  /** For other secrets that are kept like keys. */
  keyring: Accounts['keyring'];
  redact: (text: string) => string;
  ledger: Ledger;
  isInBatch: (transcriptId: number, turn: number) => boolean;
  batches: Pick<BatchTracker, 'review' | 'uncollected' | 'holds' | 'close'>;
  /** For an outside agent, whose requests don't pass through `send`. Rejects with the `blocked` error at a cap. */
  openSpending: (context: SendContext) => Promise<OutsideSpending>;
  dayView: () => Snapshot['day'];
  setUsageLimitWaitMs: (ms: number) => void;
  /** Loads the chosen account's SDK once the work at hand is done, such as starting a script in its own thread. */
  warm: () => void;
  close: () => void;
}

type Connections = ReturnType<typeof createConnections>;

export function createModels(options: ModelsOptions): Models {
  const { db, places, env, flags, cipher, settingsFor, publish, fetch, clock = systemClock } = options;
  const network = { env, clock, fetch };
  const onChanged = () => publish('accounts', () => ({ type: 'accounts.updated', accounts: accounts.list() }));
  const accounts: Accounts = new Accounts({ home: places.home, env, pinned: flags.account, cipher, onChanged });
  const connections = createConnections(accounts, network);
  const ledger: Ledger = createLedger(db, clock, () => publish('day', () => ({ type: 'day.updated', day: dayView() })));
  const dayView = () => ({ usage: ledger.today(), capUsd: settingsFor(null).dailyCapUsd });
  const caps = new Caps({ db, home: places.home, clock }, ledger, (project) => settingsFor(project).dailyCapUsd);
  const redact = (text: string) => accounts.redact(text);
  const sender = new Sender(clock, caps, redact);
  const priceOf = agentPrices(connections, settingsFor);
  const batches = createBatches({
    db,
    clock,
    caps,
    ledger,
    redact,
    priceOf,
    connection: (name) => connections.get(name),
  });
  let longestWaitMs = DAY_MS;

  function sending(webSearch: boolean): Send {
    return async (request, context) => {
      const settings = settingsFor(context.payer.project);
      const usageLimitWaitMs = () => (settings.autoContinueAtUsageLimit ? longestWaitMs : 0);
      const route = routeTo(request.model, connections, settings, context.payer.run !== undefined);
      const whole = { ...route, usageLimitWaitMs, webSearch };
      return batches.sender.send(request, context, whole, () => sender.send(request, context, whole));
    };
  }

  return {
    clock,
    send: sending(false),
    keepWarm: (request, context) => sender.warmer.keepWarm(request, context),
    outlookOf(model, project) {
      const { profile, priceAt } = routeTo(model, connections, settingsFor(project), true);
      return { contextTokens: profile.contextTokens, priceAt };
    },
    usualReplyTokens: (id, phase) => sender.expectationOf({ run: { id, phase } }, false).seenOutput ?? 0,
    resolve: (wanted) => resolve(wanted, connections, settingsFor(wanted.project)),
    priceOf,
    search: (query, model, context) => searchTheWeb(query, model, (request) => sending(true)(request, context)),
    hasSearch: (model) => hasOwnSearch(accounts.find(model.account).account),
    accounts: accountsFacade(accounts, ledger, network, options),
    secrets: () => accounts.secrets(),
    keyring: accounts.keyring,
    redact,
    batches: batches.tracker,
    isInBatch: (transcriptId, turn) => batches.sender.hasSent(transcriptId, turn),
    ledger,
    openSpending: createOutsideSpending(caps),
    dayView,
    setUsageLimitWaitMs: (ms) => void (longestWaitMs = ms),
    // Whatever fails here fails again, and is reported, at the first request.
    warm: () =>
      void nextTurn()
        .then(() => connections.get(undefined).provider())
        .catch(() => undefined),
    close() {
      const reason = new ModelError({ kind: 'lost' }, 'Fanout is closing.');
      connections.close(reason);
      caps.close(reason);
    },
  };
}

function resolve(wanted: Wanted, connections: Connections, settings: Settings): ReturnType<Models['resolve']> {
  const { choice, inherited = { model: settings.model } } = wanted;
  function select(model: string, name: string | undefined): Selected {
    const { account } = connections.get(name);
    const named = [model, inherited.model, settings.model].find((written) => !/^(inherit|default)$/i.test(written));
    return { account, id: modelIdOn(account, named ?? 'sonnet') };
  }
  const { account, id, warning } = withinAllowlist(
    select(choice.model, choice.account ?? inherited.account),
    () => select(inherited.model, inherited.account),
    settings.availableModels,
  );
  const { contextTokens } = connections.get(account.name).model(id).facts;
  return {
    model: { account: account.name, id, contextTokens, outside: PROVIDERS[account.provider].isOutsideAgent === true },
    effort: effortFor(id, wanted.effort, settings.maxEffortLevel),
    ...(warning && { warning }),
  };
}

function agentPrices(connections: Connections, settingsFor: ModelsOptions['settingsFor']): Models['priceOf'] {
  return ({ account: name, id }, project) => {
    const { account, model } = connections.get(name);
    const settings = settingsFor(project);
    return pricing(account, id, model(id).facts, settings.prices, agentCacheTtl(account, settings));
  };
}

const agentCacheTtl = ({ provider }: Account, settings: Settings) =>
  PROVIDERS[provider].hasFixedCacheTtl ? '5m' : settings.subagentPromptCacheTtl;

function routeTo(
  { account: name, id }: ResolvedModel,
  connections: Connections,
  settings: Settings,
  isAgent: boolean,
): Omit<Route, 'usageLimitWaitMs' | 'webSearch'> {
  try {
    const { account, provider, model } = connections.get(name);
    const { limiter, facts } = model(id);
    const cacheTtl = isAgent ? agentCacheTtl(account, settings) : '5m';
    const waitsForCache = isAgent && !account.local;
    const priceAt = pricing(account, id, facts, settings.prices, cacheTtl);
    return {
      provider,
      limiter,
      batches: batchesOf(account),
      settings,
      cacheTtl,
      waitsForCache,
      priceAt,
      profile: facts,
      maxOutputTokens: facts.maxOutputTokens,
      reservesOutputLimit: PROVIDERS[account.provider].reservesOutputLimit === true,
    };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    // The account was removed under a run, whose agents should wait for another rather than fail.
    throw blocked('account', error.message);
  }
}

function accountsFacade(
  accounts: Accounts,
  ledger: Ledger,
  network: Network,
  { settingsFor }: ModelsOptions,
): Models['accounts'] {
  return {
    list: () => accounts.list(),
    pinned: () => accounts.pinned(),
    get: (name) => accounts.find(name).account,
    save: (form) => accounts.save(form),
    share: (name, isShared) => accounts.share(name, isShared),
    noteTest: (form, ok) => accounts.noteTest(form, ok),
    choose: (name) => accounts.choose(name),
    remove: (name) => accounts.remove(name),
    async test(written) {
      const form = await accounts.complete(written);
      const result = await tryAccount(form, network, (id, tokens) => {
        const priceAt = pricing(form.account, id, factsOf(form.account, id), settingsFor(null).prices, '5m');
        ledger.charge({ project: '' }, usageOf(tokens, priceAt));
      });
      return { ...result, message: accounts.redact(result.message) };
    },
  };
}
