import { notePreviewText } from '../../../../shared/note-text.ts';
import { refuseNewTerms } from '../../library/fanout.ts';
import { conclude, follow } from '../follow.ts';
import { pilotSize } from '../pilot.ts';
import { announceSetup } from '../progress.ts';
import { EXIT } from '../terminal.ts';
import { withFanout } from '../with-fanout.ts';

export const main = withFanout(
  async (fanout, context) => {
    const { operands, options, terminal } = context;
    const [runId = '', ...words] = operands;
    const text = words.join(' ');
    const target = { phase: options.phase, agent: options.agent, finished: options.finished };
    const wanted = { ...target, pilot: pilotSize(options.pilot) };
    const { status } = await fanout.client.call('run.get', { runId });
    if (status === 'running') refuseNewTerms(runId, { ...context.settings, pilot: wanted.pilot });
    const preview = await fanout.client.call('run.previewNote', { runId, text, ...target });
    terminal.note(`${notePreviewText(preview)}${preview.leftOut > 0 ? ' --finished would take them in.' : ''}`);
    if (options['dry-run']) {
      if (options.json) terminal.printJson({ runId, rehearsal: true, ...preview });
      return EXIT.completed;
    }
    const { resumed } = await fanout.note(runId, text, wanted);
    if (resumed) {
      await announceSetup(fanout.client, terminal, { runId });
      return conclude(fanout, context, await follow(fanout, context, async () => resumed));
    }
    if (options.json) terminal.printJson({ runId, status: 'running', ...preview });
    terminal.note(`Sent to ${runId}, which is running.`);
    return EXIT.completed;
  },
  { warmSandbox: true },
);
