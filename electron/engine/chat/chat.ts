import { randomUUID } from 'node:crypto';
import type { ConversationRow } from '../../../shared/protocol/conversation.ts';
import { conversationKey } from '../../../shared/protocol/kept-text.ts';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { openPrompts } from '../agents/prompts.ts';
import { createConversationStore } from '../store/conversations.ts';
import { createKeptTexts, type KeptTexts } from '../store/kept-texts.ts';
import { createOwner } from '../store/owner.ts';
import { createTranscriptStore } from '../store/transcripts.ts';
import { Conversation, rowOf } from './conversation.ts';
import { type DirectLaunch, type Launcher, launchDirectly } from './launches/direct-launch.ts';
import { defaultOptions } from './launches/launch-plan.ts';
import { createLaunches, type Launches } from './launches/launches.ts';
import { receive } from './messages.ts';
import type { ChatContext, ChatPorts } from './ports.ts';
import { createReplyQueue } from './reply-queue.ts';
import { endSession } from './conversation-hooks.ts';

interface LoadedConversation extends Launcher {
  usedAt: number;
  close(): Promise<void>;
}

export function createChat(ports: ChatPorts): Chat {
  return new Chat({
    ...ports,
    store: createConversationStore(ports.db, ports.clock),
    transcripts: createTranscriptStore(ports.db),
    keptTexts: createKeptTexts(ports.db, ports.publish),
    prompts: openPrompts(ports.places),
    owner: createOwner(ports.places.home),
  });
}

/** Every conversation that one session takes part in. */
export class Chat {
  readonly cards: Launches;
  readonly keptTexts: KeptTexts;
  readonly #context: ChatContext;
  readonly #live = new Map<string, LoadedConversation>();
  readonly #unsubscribe: () => void;

  constructor(context: ChatContext) {
    this.#context = context;
    this.keptTexts = context.keptTexts;
    this.cards = createLaunches(context);
    this.#unsubscribe = context.runs.onSettled((run) => this.#onSettled(run));
  }

  list(project: string): ConversationRow[] {
    const isReplying = (id: string) => this.#live.get(id)?.conversation.replying ?? false;
    return this.#context.store.list(project).map((record) => rowOf(this.#context, record, isReplying(record.id)));
  }

  search(project: string, text: string): ConversationRow[] {
    const wanted = text.trim().toLowerCase();
    const { items } = this.#context.store;
    return this.list(project).filter(
      ({ id, title }) => title.toLowerCase().includes(wanted) || items.hasText(id, wanted),
    );
  }

  launches = () => this.cards.list();

  /** If the conversation `reuse` is still blank, it takes the new one's place. */
  create(project: string, reuse?: string): ConversationRow {
    const { store } = this.#context;
    const options = defaultOptions(this.#context.projectFor(project).config.settings());
    const isBlank = reuse !== undefined && store.find(reuse)?.project === project && store.items.isEmpty(reuse);
    const id = isBlank ? reuse : randomUUID();
    if (isBlank) store.setOptions(id, options);
    else store.add(id, project, options);
    const conversation = this.conversation(id);
    conversation.publishRow();
    return rowOf(this.#context, conversation.record(), false);
  }

  conversation(id: string): Conversation {
    return this.#find(id).conversation;
  }

  open(id: string, before?: number) {
    const conversation = this.conversation(id);
    conversation.recoverFromCrash();
    const { store } = this.#context;
    return { ...store.items.page(id, before), liveText: conversation.liveText };
  }

  async send(id: string, text: string, keyword: boolean): Promise<void> {
    const live = this.#find(id);
    await receive(live, text, keyword);
    live.replies.wake();
  }

  retry(id: string): void {
    this.#find(id).replies.start();
  }

  /** Ends the reply under way. Runs are untouched. */
  interrupt(id: string): void {
    this.#find(id).replies.interrupt();
  }

  /** The reply is closed first, or the model would be told that its runs had stopped, and that would cost a reply. */
  async stop(id: string): Promise<void> {
    const live = this.#find(id);
    const { runs } = this.#context;
    await live.close();
    const running = this.#runningHere(live.conversation);
    await Promise.all(running.map((runId) => runs.stop(runId))).finally(() => this.#attach(live.conversation));
  }

  launch(id: string, launch: DirectLaunch): Promise<void> {
    return launchDirectly(this.#find(id), launch);
  }

  /** Its runs belong to the project, and stay. */
  async remove(id: string): Promise<void> {
    const live = this.#find(id);
    live.conversation.requireFree();
    await live.close();
    await endSession(live.conversation, 'clear');
    const { db, store, transcripts, publish } = this.#context;
    db.transaction(() => {
      store.remove(id);
      this.keptTexts.forgetUnder(conversationKey(id));
      transcripts.removeRun(id);
    })();
    this.#live.delete(id);
    publish(`conversation:${id}`, () => ({ type: 'conversation.deleted', conversationId: id }));
  }

  /** Resolves once no reply is under way and none of its runs is running here. */
  async idle(id: string): Promise<void> {
    const { conversation, replies } = this.#find(id);
    const { runs } = this.#context;
    for (;;) {
      await replies.idle();
      const [running] = this.#runningHere(conversation);
      if (running === undefined) return;
      await runs.settled(running);
      replies.wake();
    }
  }

  /** Resolves once no reply is under way. */
  replied = (id: string) => this.#find(id).replies.idle();

  runIds = (id: string) => this.conversation(id).runIds();

  denials = (id: string) => this.conversation(id).denials;

  /** One of its runs was charged, so its total has changed. */
  noteSpend(id: string): void {
    this.#live.get(id)?.conversation.publishRow();
  }

  /** Frees the conversations that `isIdle` picks, unless they are at work. They are read from the store when next used. */
  evict(isIdle: (id: string, usedAt: number) => boolean): void {
    const hasCard = new Set(this.cards.list().map(({ conversationId }) => conversationId));
    for (const [id, { conversation, usedAt }] of this.#live) {
      // Denials are kept nowhere else, and a report may still ask for them.
      const isNeeded = conversation.replying || hasCard.has(id) || conversation.denials.length > 0;
      if (isNeeded || !isIdle(id, usedAt)) continue;
      this.#live.delete(id);
      void endSession(conversation, 'other');
    }
  }

  /** The projects of the conversations that are in memory. */
  loadedRoots = () => Array.from(this.#live.values(), ({ conversation }) => conversation.project.root);

  /** Conversations can still be read afterwards. */
  async close(): Promise<void> {
    this.#unsubscribe();
    await Promise.all(
      [...this.#live.values()].map((live) => live.close().then(() => endSession(live.conversation, 'other'))),
    );
    this.#context.owner.release();
  }

  /** A question from a second terminal must neither wait for the first one's runs, nor stop them at Ctrl+C. */
  #runningHere(conversation: Conversation): string[] {
    const here = this.#context.runs.live().filter(({ status }) => status === 'running');
    return conversation.runIds().filter((runId) => here.some(({ id }) => id === runId));
  }

  /** A command such as `fanout resume` may end a run that some conversation launched. It must not reply there. */
  #onSettled({ conversationId: id, project }: RunRow): void {
    if (id === null || !this.#context.store.find(id)) return;
    if (!this.#live.has(id) && !this.#context.isWatching(project)) return;
    const { conversation, replies } = this.#find(id);
    conversation.publishRow();
    // Later, so that a run which ends at once is shown, and its launch recorded, before the model hears of its end.
    setImmediate(() => replies.wake());
  }

  #find(id: string): LoadedConversation {
    const known = this.#live.get(id);
    const live = known ?? this.#attach(new Conversation(this.#context, id));
    live.usedAt = this.#context.clock.steadyNow();
    return live;
  }

  #attach(conversation: Conversation): LoadedConversation {
    const { id } = conversation;
    const replies = createReplyQueue(conversation, this.cards);
    const closing = new AbortController();
    const close = async () => {
      closing.abort();
      await Promise.all([replies.close(), this.cards.withdrawAll(id)]);
    };
    const live = {
      conversation,
      replies,
      launches: this.cards,
      closing: closing.signal,
      close,
      usedAt: this.#context.clock.steadyNow(),
    };
    this.#live.set(id, live);
    return live;
  }
}
