import { firstLine } from '../../../shared/format.ts';
import { messageOf, Problem } from '../../../shared/problem.ts';
import type { PermissionMode } from '../../../shared/protocol/approval.ts';
import type { ChatContent, ChatItem, ConversationRow } from '../../../shared/protocol/conversation.ts';
import { chosenByUser, inForce } from '../config/settings/folder-choices.ts';
import type { Scope } from '../permissions/contract.ts';
import type { ConversationRecord, QueuedMessage, StoredOptions } from '../store/conversations.ts';
import { storeProblem } from '../store/database.ts';
import { SeenFiles } from '../tools/files/seen-files.ts';
import type { ChatContext, ChatProject } from './ports.ts';

const TITLE_LENGTH = 60;

export const CLOSED_IN_MID_REPLY = 'Fanout closed before this reply was finished.';

export function rowOf(context: ChatContext, record: ConversationRecord, replying: boolean): ConversationRow {
  const { id, project, updatedAt } = record;
  const { model, effort, ultracode, mode } = inForce(record.options, context.projectFor(project).config.settings());
  const [title, usage] = [record.title ?? 'New conversation', context.models.ledger.ofConversation(id)];
  const queued = replying ? queuedIn(context, id) : [];
  return { id, project, title, updatedAt, replying, queued, usage, model, effort, ultracode, mode };
}

function queuedIn({ store }: ChatContext, id: string): string[] {
  return store.inbox.list(id).flatMap(({ typed, queued }) => (queued && typed !== undefined ? [typed] : []));
}

/** One conversation's stored state. Every change is committed, then published. */
export class Conversation {
  readonly context: ChatContext;
  readonly id: string;
  /** Calls that were denied because nobody could be asked. */
  readonly denials: { label: string; rule: string }[] = [];
  /** The files that the model has read, which it may change in a later reply too. */
  readonly seenFiles = new SeenFiles();
  replying = false;
  liveText = '';
  #lastShown: ChatItem | undefined;
  #root: string;
  #claims = 0;
  readonly #informed = new Set<string>();

  constructor(context: ChatContext, id: string) {
    this.context = context;
    this.id = id;
    this.#root = this.record().project;
  }

  /** Looked up each time, since a conversation follows its project to a new folder. */
  get project(): ChatProject {
    this.#root = this.context.store.find(this.id)?.project ?? this.#root;
    return this.context.projectFor(this.#root);
  }

  record(): ConversationRecord {
    const record = this.context.store.find(this.id);
    if (record) return record;
    throw new Problem('not-found', 'This conversation has been deleted. Start a new one.');
  }

  /** The options in force now. Settings may have withdrawn a mode that was chosen earlier. */
  options(): StoredOptions {
    const settings = this.project.config.settings();
    const options = inForce(this.record().options, settings);
    const isBarred = options.mode === 'bypassPermissions' && settings.disableBypassPermissionsMode;
    const mode: PermissionMode = isBarred ? 'default' : options.mode;
    return { ...options, mode, ultracode: options.ultracode && !settings.disableWorkflows };
  }

  configure(change: Partial<StoredOptions>): void {
    const settings = this.project.config.settings();
    if (change.mode === 'bypassPermissions' && settings.disableBypassPermissionsMode) {
      throw new Problem('bypass-off', 'disableBypassPermissionsMode is set, so choose another permission mode.');
    }
    if (change.ultracode) this.requireWorkflows();
    const given = Object.fromEntries(Object.entries(change).filter(([, value]) => value !== undefined));
    const { db, store, runs } = this.context;
    db.transaction(() => {
      const { options } = this.record();
      const fromFolder = { ...options.fromFolder, ...chosenByUser(change) };
      store.setOptions(this.id, { ...options, fromFolder, ...given });
      if (change.mode) runs.followMode(this.id, options.mode, change.mode);
    }).immediate();
    this.publishRow();
  }

  requireWorkflows(): void {
    if (!this.project.config.settings().disableWorkflows) return;
    throw new Problem('workflows-off', 'Workflows are switched off by disableWorkflows. Change it in Settings.');
  }

  rename(title: string): void {
    this.context.store.setTitle(this.id, title);
    this.publishRow();
  }

  scope(): Omit<Scope, 'workspace'> {
    const { root } = this.project;
    return {
      requester: { label: 'Conversation', conversationId: this.id },
      mode: () => this.options().mode,
      runRules: [],
      extraDirs: () => this.options().extraDirs,
      runFilesDir: this.context.runs.filesDir(root),
      userRequest: () => this.options().request,
      payer: {
        project: root,
        conversationId: this.id,
        onUsage: () => this.publishRow(),
        onNotice: (text) => this.inform(text),
      },
    };
  }

  /** Shows an item to the user. */
  show(content: ChatContent): ChatItem {
    const { store } = this.context;
    const item = (this.#lastShown = store.items.add(this.id, content));
    if (content.kind === 'user' || content.kind === 'launch') {
      const title = firstLine(content.kind === 'launch' ? content.name : content.text, TITLE_LENGTH);
      if (this.record().title === null) store.setTitle(this.id, title);
    }
    store.touch(this.id);
    this.publishRow();
    return this.#publishItem(item);
  }

  /** Makes items of the messages that have waited for a reply to end. */
  showQueued(): void {
    const texts = queuedIn(this.context, this.id);
    if (texts.length === 0) return;
    this.context.db
      .transaction(() => {
        for (const text of texts) this.show({ kind: 'user', text });
        this.context.store.inbox.markShown(this.id);
      })
      .immediate();
  }

  change(item: ChatItem, content: ChatContent): void {
    this.context.store.items.update({ ...item, content });
    this.#publishItem({ ...item, content });
  }

  /** A fault that was just given as the reason for a wait takes that notice's place. */
  showFault(fault: Extract<ChatContent, { kind: 'notice' }>): void {
    const last = this.#lastShown;
    const isRepeat =
      last?.content.kind === 'notice' && last.content.level === 'info' && fault.text.startsWith(last.content.text);
    if (isRepeat) this.change(last, fault);
    else this.show(fault);
    this.#lastShown = undefined;
  }

  inform(text: string): void {
    this.show({ kind: 'notice', level: 'info', text });
  }

  informOnce(text: string): void {
    if (!this.#informed.has(text)) this.inform(text);
    this.#informed.add(text);
  }

  /** Keeps something for the model's next turn. */
  addToInbox(message: QueuedMessage): void {
    this.context.store.inbox.add(this.id, message);
  }

  stream(text: string): void {
    this.liveText = text;
    const conversationId = this.id;
    this.context.publish(`reply:${this.id}`, () => ({ type: 'reply.streamed', conversationId, text: this.liveText }));
  }

  /** For a fault that nobody awaits. If the store is failing, no notice can be kept, so it shows as live text. */
  showUnsavedFault(error: unknown): void {
    this.stream(messageOf(storeProblem(error) ?? error));
  }

  publishRow(): void {
    this.context.publish(`conversation:${this.id}`, () => {
      const record = this.context.store.find(this.id);
      return record ? { type: 'conversation.updated', conversation: rowOf(this.context, record, this.replying) } : [];
    });
  }

  runIds(): string[] {
    const items = this.context.store.items.ofKind(this.id, 'run');
    const shown = new Set(items.flatMap(({ content }) => (content.kind === 'run' ? [content.runId] : [])));
    return [...shown].filter((runId) => this.context.runs.exists(runId));
  }

  isBusyElsewhere(): boolean {
    const { owner } = this.record();
    return owner !== null && owner !== this.context.owner.id && this.context.owner.isAlive(owner);
  }

  requireFree(): void {
    if (!this.isBusyElsewhere()) return this.recoverFromCrash();
    throw new Problem('busy', 'Another Fanout process is using this conversation. Wait for it, or start a new one.');
  }

  /** Keeps other processes out until the returned function is called. */
  claim(): () => void {
    const { db, owner, store } = this.context;
    owner.acquire();
    db.transaction(() => {
      this.requireFree();
      store.setOwner(this.id, owner.id);
    }).immediate();
    this.#claims++;
    return () => {
      if (--this.#claims === 0) store.setOwner(this.id, null);
    };
  }

  /** If a process died while using this conversation, marks its unfinished tool calls and cards as ended. */
  recoverFromCrash(): void {
    const { store, owner } = this.context;
    const holder = this.record().owner;
    if (holder === null || holder === owner.id || owner.isAlive(holder)) return;
    const last = store.items.page(this.id).items.at(-1)?.content;
    for (const item of [...store.items.ofKind(this.id, 'tool'), ...store.items.ofKind(this.id, 'launch')]) {
      const { content } = item;
      if (content.kind === 'tool' && content.status === 'running') {
        this.change(item, { ...content, status: 'failed', summary: 'Interrupted' });
      } else if (content.kind === 'launch' && content.outcome === 'waiting') {
        this.change(item, { ...content, outcome: 'withdrawn' });
      }
    }
    store.setOwner(this.id, null);
    this.showQueued();
    // A launch that the user started belongs to no reply, so it needs no Try again: its own item offers it again.
    if (last?.kind === 'launch' && last.request && store.inbox.list(this.id).every(({ typed }) => !typed)) return;
    this.show({ kind: 'notice', level: 'info', text: CLOSED_IN_MID_REPLY, action: 'retry' });
  }

  #publishItem(item: ChatItem): ChatItem {
    this.context.publish(`item:${item.id}`, () => ({ type: 'item.saved', conversationId: this.id, item }));
    return item;
  }
}
