import { Problem } from '../../../shared/problem.ts';
import { ModelError } from '../models/contract.ts';
import { type Db, storeProblem } from '../store/database.ts';
import { createTranscriptStore } from '../store/transcripts.ts';
import type { Toolbox, ToolSession } from '../tools/contract.ts';
import { reviewAnswers } from './answer.ts';
import { AttemptLost, MAX_ATTEMPTS, outOfAttempts } from './attempts.ts';
import { checkWork } from './check.ts';
import type { AgentEnding, AgentHooks, AgentJob, RunAgent } from './contract.ts';
import { type Agent, AgentEnded, type Attempts, type Driver } from './driver.ts';
import { createNativeDriver, type NativePorts } from './native-driver.ts';
import { createAcpDriver } from './outside/acp-driver.ts';
import type { DialoguePorts } from './outside/dialogue.ts';
import { Sightings } from './sightings.ts';

type SupervisorPorts = NativePorts & DialoguePorts & { db: Db; toolbox: Pick<Toolbox, 'open'> };

/** Runs one project's agents. Sessions, attempts, answer checks and endings are the same under either driver. */
export function createSupervisor(ports: SupervisorPorts): RunAgent {
  const store = createTranscriptStore(ports.db);
  const [native, acp] = [createNativeDriver(ports, store), createAcpDriver(ports, store)];
  const { clock } = ports.models;

  async function supervise(driver: Driver, job: AgentJob, hooks: AgentHooks): Promise<AgentEnding> {
    let session: ToolSession | undefined;
    const open = job.isNew ? undefined : store.findOpen(job.runId, job.agentId);
    const sightings = new Sightings(open?.entries ?? []);
    async function openSession(): Promise<ToolSession> {
      try {
        return (session = await ports.toolbox.open({
          ...job.session,
          scope: hooks.scope,
          model: job.model,
          signal: hooks.signal,
          startsOver: !open,
          seen: sightings,
        }));
      } catch (error) {
        if (hooks.signal.aborted || !(error instanceof Problem) || error.code === 'no-account') throw error;
        throw new AgentEnded({ status: 'failed', message: error.message, throws: true });
      }
    }
    const review: Agent['review'] = (answers) =>
      reviewAnswers(answers, job.schema, ports.settings().maxStructuredOutputRetries);
    const check: Agent['check'] = (ended, times) => checkWork({ job, hooks, clock }, session, ended, times);
    const agent = { job, hooks, clock, earlier: open, sightings, openSession, check, review };
    let ending: AgentEnding | undefined;
    const settle = (reached: AgentEnding): AgentEnding =>
      reached.status === 'suspended' || (hooks.mayEnd?.() ?? true) ? reached : { status: 'suspended' };
    try {
      return (ending = settle(await attemptUntilEnded(agent, await driver.begin(agent))));
    } catch (error) {
      return (ending = settle(endingOf(error, agent)));
    } finally {
      await session?.close(ending !== undefined && ending.status !== 'suspended', ending?.status === 'done');
    }
  }

  return (job, hooks) => {
    const driver = job.model.outside ? acp : native;
    const work = () => supervise(driver, job, hooks);
    return driver.admit?.({ job, hooks }, work) ?? work();
  };
}

async function attemptUntilEnded({ job, hooks }: Agent, attempts: Attempts): Promise<AgentEnding> {
  const losses = [...job.lostAttempts];
  let retrying: string | undefined;
  for (;;) {
    const spent = outOfAttempts(losses);
    if (spent) return spent;
    if (retrying) hooks.onState({ status: 'retrying', why: retrying });
    try {
      return await attempts.run(retrying);
    } catch (error) {
      if (!(error instanceof AttemptLost) || hooks.signal.aborted) throw error;
      losses.push(error.loss);
      attempts.noteLoss(losses.length, error.message);
      hooks.onAttemptLost(error.loss);
      retrying = `Attempt ${losses.length + 1} of ${MAX_ATTEMPTS}: ${error.message}`;
    }
  }
}

/** Rethrows what is no ending: a failure of the store, or a bug. */
function endingOf(error: unknown, { hooks, clock }: Agent): AgentEnding {
  if (error instanceof AgentEnded) return error.ending;
  if (error instanceof ModelError && !hooks.signal.aborted) {
    const { fault, message } = error;
    if (fault.kind === 'blocked') return { status: 'suspended', pause: { ...fault.pause, at: clock.now() } };
    return { status: 'failed', message, throws: false };
  }
  if ((hooks.signal.aborted || hooks.pauseSignal.aborted) && !storeProblem(error)) return { status: 'suspended' };
  // The account was removed under the run, whose agents can go on once the user has chosen another.
  if (error instanceof Problem && error.code === 'no-account')
    return { status: 'suspended', pause: { kind: 'account', message: error.message, at: clock.now() } };
  throw error;
}
