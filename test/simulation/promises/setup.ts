import fs from 'node:fs';
import { must, type Promises } from '../contract.ts';
import { agentOf, notesAsRead } from '../moves.ts';
import { served } from '../servers.ts';
import { NOTES_RULE, UNUSED_RULE } from '../setup-files.ts';

export const setupPromises: Promises = {
  'an agent gets a scoped rule once, when it has touched the rule’s file'({ step, scenario, seen }) {
    for (const request of step.requests.filter(agentOf)) {
      const sent = JSON.stringify(request.body);
      must(!sent.includes(UNUSED_RULE), 'A request holds a rule for other files');
      const times = sent.split(NOTES_RULE).length - 1;
      const isDue = scenario.hasSkillAndRule && notesAsRead(request) !== '';
      must(isDue ? times === 1 : times <= Math.min(1, request.turn), 'The rule for the notes', { times, isDue });
      if (isDue) seen.add('a scoped rule is given');
    }
  },

  'a project’s hook runs only while it is trusted'({ scenario, folders, known, seen }) {
    if (!scenario.hasHooks || !fs.existsSync(folders.hookTrace)) return;
    must(known.trusted, 'It ran');
    seen.add('a trusted hook runs');
    fs.rmSync(folders.hookTrace);
  },

  'an MCP call is allowed, and is made only once'({ known, seen }) {
    if (served.mcpCalls === known.mcp.made) return;
    seen.add('an MCP call is made');
    const calls = served.mcpCalls - known.mcp.made;
    known.mcp.made = served.mcpCalls;
    must(known.mcp.made <= known.mcp.asked, 'More calls than the model asked for', known.mcp);
    const isGranted = known.mode === 'bypassPermissions' || known.grants.run || known.grants.always;
    const approvals = known.approved.filter((text) => text.includes('"mark"')).length;
    must(isGranted || approvals >= calls, 'It was not allowed', known.mode);
  },
};
