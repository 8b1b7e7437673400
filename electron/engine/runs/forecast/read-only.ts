import type { AgentRequest } from '../../script/sandbox/requests/agent.ts';
import { isOffered } from '../../tools/offer.ts';
import type { ModelResolver } from '../scheduling/model-resolver.ts';
import type { Play } from './plays.ts';

const WRITING_TOOLS = ['Write', 'Edit', 'Bash'];

/** Whether the rehearsals ran to their end and met no agent or step that can change a file. */
export function onlyReads(plays: [Play, ...Play[]], resolver: ModelResolver): boolean {
  function canWrite(request: AgentRequest): boolean {
    const { type } = resolver.setupOf(request);
    const disallowedTools = [...(type?.disallowedTools ?? []), ...(request.options.disallowedTools ?? [])];
    const isGiven = (name: string) => isOffered(name, { tools: type?.tools ?? null, disallowedTools });
    return request.options.check !== undefined || (!type?.readOnly && WRITING_TOOLS.some(isGiven));
  }
  return (
    plays[0].one.ending?.status === 'returned' &&
    plays
      .flatMap(({ one, two }) => [one, two])
      .every(
        ({ agents, steps }) =>
          !agents.some(({ request }) => canWrite(request)) &&
          !steps.some(({ input }) => input.step === 'shell' || input.step === 'apply'),
      )
  );
}
