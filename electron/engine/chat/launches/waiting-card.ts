import fs from 'node:fs';
import path from 'node:path';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import type { ChatItem } from '../../../../shared/protocol/conversation.ts';
import type { LaunchAnswer, LaunchCard } from '../../../../shared/protocol/launch.ts';
import { type CardFile, openCardFile } from './card-file.ts';
import { termsOf } from './grant-terms.ts';
import { keepEdits } from './kept-edits.ts';
import { fileSource } from './launch-plan.ts';
import { type CardOrigin, cardFor, nameOf, payerOf, type Proposal, revised } from './proposal.ts';
import { commandObstacle } from '../saved-command.ts';

export interface Started {
  runId: string;
  scriptPath: string;
}

export type LaunchResult =
  | ({ status: 'started'; isEdited: boolean; comment?: string } & Started)
  | { status: 'denied'; message: string; comment?: string }
  | { status: 'withdrawn' };

type Change = Parameters<typeof revised>[1];

interface CardPorts {
  origin: CardOrigin;
  start(proposal: Proposal): Promise<Started>;
  onChange(): void;
}

const EDIT_PROJECT_RULE = 'Edit(./**)';

export function alreadyAnswered(): Problem {
  return new Problem('not-found', 'This launch has been answered or withdrawn. Ask for the workflow again.');
}

/** A launch card, from when it is shown until it is answered or withdrawn. */
export class WaitingCard {
  card: LaunchCard;
  readonly outcome: Promise<LaunchResult>;
  #proposal: Proposal;
  #isOpen = true;
  #file: CardFile | undefined;
  /** Resolves, however it goes, once the answer under way has been acted on. */
  #answering: Promise<unknown> = Promise.resolve();
  /** Revisions are made one at a time, so that the last one asked for wins. */
  #revising: Promise<unknown> = Promise.resolve();
  /** The account in use when the card was priced. */
  #payer: string;

  readonly #item: ChatItem;
  readonly #settle: (outcome: LaunchResult) => void;
  readonly #hooks: CardPorts;

  constructor(proposal: Proposal, card: LaunchCard, hooks: CardPorts) {
    this.card = card;
    this.#proposal = proposal;
    this.#payer = payerOf(proposal);
    this.#hooks = hooks;
    ({ promise: this.outcome, resolve: this.#settle } = Promise.withResolvers<LaunchResult>());
    this.#item = proposal.conversation.show({
      kind: 'launch',
      launchId: card.id,
      name: nameOf(proposal),
      outcome: 'waiting',
      request: proposal.request,
    });
  }

  async revise(change: Change): Promise<LaunchCard> {
    const card = await this.#apply(change);
    // Otherwise the next save in the user's own editor would undo this edit.
    if (change.script !== undefined) this.#file?.write(card.script);
    return card;
  }

  #apply(change: Change): Promise<LaunchCard> {
    const applied = this.#revising.then(() => this.#rebuild(change));
    this.#revising = Promise.allSettled([applied]);
    return applied;
  }

  async #rebuild(change: Change): Promise<LaunchCard> {
    const proposal = revised(this.#proposal, change);
    const payer = payerOf(proposal);
    const card = await cardFor(this.#hooks.origin, proposal);
    if (!this.#isOpen) throw alreadyAnswered();
    const editorFault = change.script === undefined ? this.card.editorFault : undefined;
    [this.#proposal, this.#payer, this.card] = [proposal, payer, { ...card, editorFault }];
    if (change.script ?? change.phaseModels) keepEdits(proposal.conversation.context.keptTexts, card);
    this.#hooks.onChange();
    return this.card;
  }

  async edit(): Promise<void> {
    const { clock, places, openFile } = this.#proposal.conversation.context;
    this.#file ??= openCardFile(clock, path.join(places.home, 'drafts', this.card.id), this.card.script, (file) => {
      void this.#reviseFrom(file);
    });
    await openFile(this.#file.path);
  }

  /** If the run can't start, or the script can't be saved, this rejects and the card stays. */
  async answer(answer: LaunchAnswer): Promise<void> {
    await this.#revising;
    if (!this.#isOpen) throw alreadyAnswered();
    const comment = answer.comment?.trim() || undefined;
    if (answer.answer === 'deny') {
      const next = comment ? `They said: ${comment}` : 'Ask what they would rather do.';
      return this.#end('denied', {
        status: 'denied',
        message: `The user denied this workflow, so nothing ran. ${next}`,
        comment,
      });
    }
    // Another process can switch accounts without telling this one.
    if (payerOf(this.#proposal) !== this.#payer) {
      await this.#apply({});
      throw new Problem('account-changed', 'The account in use has changed. Check who pays, and approve again.');
    }
    this.#isOpen = false;
    const approval = this.#approve(answer, comment);
    this.#answering = approval.catch(() => (this.#isOpen = true));
    await approval;
  }

  async withdraw(): Promise<void> {
    await this.#answering;
    if (this.#isOpen) this.#end('withdrawn', { status: 'withdrawn' });
  }

  async #approve(
    { answer, capUsd, allowEdits, permissions, pilot, economy, reuse, saveTo }: LaunchAnswer,
    comment: string | undefined,
  ): Promise<void> {
    const { conversation, source, plan, hash } = this.#proposal;
    const always = answer === 'always';
    if (always && saveTo && source.name === undefined) this.#save(saveTo);
    const ticked = this.card.forecast.permissions.filter((rule) => permissions?.includes(rule));
    const runRules = [...plan.runRules, ...ticked, ...(allowEdits ? [EDIT_PROJECT_RULE] : [])];
    const approved = {
      ...plan,
      pilot,
      economy,
      runRules,
      capUsd: capUsd ?? plan.capUsd,
      reuse: reuse && this.card.reuse ? {} : undefined,
    };
    const proposal = { ...this.#proposal, plan: approved };
    const started = await this.#hooks.start(proposal);
    const { grantsAll, edited: isEdited } = this.card;
    const grant = { label: nameOf(proposal), hash, grantsAll, ...(always && { always: termsOf(proposal, reuse) }) };
    conversation.project.permissions.launchApproved(grant);
    this.#end(always ? 'always' : 'once', { status: 'started', ...started, isEdited, comment });
  }

  #save(to: NonNullable<LaunchAnswer['saveTo']>): void {
    const { conversation, source } = this.#proposal;
    try {
      const saved = conversation.project.config.saveWorkflow({ script: source.script.source, to, overwrite: false });
      this.#proposal = { ...this.#proposal, source: { ...source, name: saved.name } };
      const obstacle = commandObstacle(conversation.project.config, saved);
      conversation.inform(
        obstacle ? `Saved in ${saved.path}. ${obstacle}` : `Saved as /${saved.name}, in ${saved.path}.`,
      );
    } catch (cause) {
      if (!(cause instanceof Problem) || cause.code !== 'exists') throw cause;
      const next = 'Choose “don’t save”, or save it from View script, where you can rename it or replace the other.';
      throw new Problem('exists', `${cause.message} ${next}`, { cause });
    }
  }

  async #reviseFrom(file: string): Promise<void> {
    try {
      const script = fileSource(file).script.source;
      if (script !== this.card.script || this.card.editorFault) await this.#apply({ script });
    } catch (error) {
      const why = messageOf(error).replace(file, 'It');
      this.card = { ...this.card, editorFault: `What you saved in your editor is not on this card. ${why}` };
      if (this.#isOpen) this.#hooks.onChange();
    }
  }

  #end(shown: 'once' | 'always' | 'denied' | 'withdrawn', outcome: LaunchResult): void {
    this.#isOpen = false;
    this.#settle(outcome);
    const { conversation, request } = this.#proposal;
    const { keptTexts } = conversation.context;
    const { id: launchId, keptKey, editorFault } = this.card;
    if (outcome.status !== 'withdrawn') keptTexts.forgetUnder(keptKey);
    // An edit with a syntax error was never taken into the card. It exists only in the file, which is about to be
    // removed.
    else if (editorFault && this.#file && fs.existsSync(this.#file.path)) {
      keptTexts.keep(`${keptKey}script`, fs.readFileSync(this.#file.path, 'utf8'));
    }
    this.#file?.remove();
    const ending = outcome.status === 'withdrawn' ? { request } : { comment: outcome.comment };
    conversation.change(this.#item, {
      kind: 'launch',
      launchId,
      name: nameOf(this.#proposal),
      outcome: shown,
      ...ending,
    });
  }
}
