import { must, type Promises } from '../contract.ts';
import { agentOf, notesIn } from '../moves.ts';

export const steeringPromises: Promises = {
  'no note is delivered twice'({ step }) {
    for (const marks of step.requests.filter(agentOf).map(notesIn))
      must(new Set(marks).size === marks.length, 'A request repeats a note', marks);
  },

  'no note is lost, and a result or a pilot has the corrected answers'({ view: { run, report }, known, step, seen }) {
    // A note to a run that is paused waits for Resume.
    const endedPilot = step.wasRunning && run.pause?.kind === 'pilot';
    if (run.status !== 'completed' && !endedPilot) return;
    for (const [answer, name = ''] of JSON.stringify(endedPilot ? report.pilot : report.result).matchAll(
      /(a\d+) is done[^"]*/g,
    )) {
      const owed = known.notes.filter(({ owedTo }) => owedTo.includes(name));
      if (owed.length > 0) seen.add(`${endedPilot ? 'a pilot' : 'a result'} has a corrected answer`);
      for (const { mark } of owed) must(answer.includes(mark), 'An answer lacks a note', { answer, mark });
    }
  },

  'a pilot starts no more than its items'({ view: { run, agents }, scenario: { stages, pilot = 0 } }) {
    if (run.pause?.kind !== 'pilot') return;
    const at = stages.findIndex(
      (stage) => !['pipeline', 'sequence'].includes(stage.shape) && stage.agents.length > pilot,
    );
    const started = agents.filter(({ phase, startedAt }) => phase === `P${at}` && startedAt !== null);
    must(pilot > 0 && started.length <= pilot, 'Too many agents began', started);
  },
};
