import { expect, test } from 'vitest';
import { z } from 'zod';
import { Edits } from '../electron/engine/chat/launches/kept-edits.ts';
import { Saved } from '../electron/engine/models/accounts/account-file.ts';
import { Outcome } from '../electron/engine/models/batches/outcome.ts';
import { Overrides, StoredPlan } from '../electron/engine/runs/lifecycle/run-config.ts';
import { SavedResult } from '../electron/engine/runs/reuse/saved-results.ts';
import { BatchBilling } from '../electron/engine/store/batches.ts';
import { StoredCall } from '../electron/engine/store/call-record.ts';
import { QueuedMessage, StoredOptions } from '../electron/engine/store/conversations.ts';
import { GrantTerms } from '../electron/engine/store/grants.ts';
import { StoredNote } from '../electron/engine/store/notes.ts';
import { RunRecord } from '../electron/engine/store/run-record.ts';
import { TraceEntry } from '../electron/engine/store/traces.ts';
import { Entry, Preamble } from '../electron/engine/store/transcripts-shape.ts';
import { ChatContent } from '../shared/protocol/conversation.ts';
import { LogLine } from '../shared/protocol/run.ts';

// Stored records share small parts with the protocol, such as `Usage`, `Pause` and `AgentState`. This is what keeps a
// change that was meant for a screen from changing the disk format unnoticed.
const STORED = {
  run: RunRecord,
  plan: StoredPlan,
  overrides: Overrides,
  call: StoredCall,
  logLine: LogLine,
  note: StoredNote,
  trace: TraceEntry,
  preamble: Preamble,
  transcript: Entry,
  conversation: StoredOptions,
  chatItem: ChatContent,
  queuedMessage: QueuedMessage,
  cardEdits: Edits,
  grant: GrantTerms,
  batch: BatchBilling,
  batchOutcome: Outcome,
  cachedResult: SavedResult,
  accounts: Saved,
};

const ADVICE = `What is written to disk has changed. If only a screen needs this, put it in the row and not the record.
Otherwise add a migration, unless older data still parses and means the same, and then run this test with --update.`;

const LIMITS = ['minimum', 'exclusiveMinimum', 'maximum', 'minLength', 'maxLength', 'pattern', 'format'];

/** One line for each value that a JSON Schema holds, such as `run.state(paused).pause.at: number`. */
function linesOf(schema, at: string): string[] {
  const forms = schema.anyOf ?? schema.oneOf;
  if (forms) return forms.flatMap((form) => linesOf(form, `${at}${tagOf(form)}`));
  if (schema.items) return linesOf(schema.items, `${at}[]`);
  if (schema.properties) {
    const nameOf = (key: string) => `${at}.${key}${schema.required?.includes(key) ? '' : '?'}`;
    return Object.entries(schema.properties).flatMap(([key, field]) => linesOf(field, nameOf(key)));
  }
  if (schema.additionalProperties) return linesOf(schema.additionalProperties, `${at}.*`);
  const values = schema.enum ?? ('const' in schema ? [schema.const] : undefined);
  const limits = LIMITS.filter((key) => key in schema).map((key) => `, ${key} ${schema[key]}`);
  return [
    `${at}: ${values?.map((value) => JSON.stringify(value)).join(' ') ?? schema.type ?? 'any'}${limits.join('')}`,
  ];
}

function tagOf({ properties = {} }): string {
  const tag = ['kind', 'status', 'type', 'provider'].map((key) => properties[key]?.const).find(Boolean);
  return tag ? `(${tag})` : '';
}

test('what is stored keeps its shape', async () => {
  const lines = Object.entries(STORED).flatMap(([name, schema]) =>
    linesOf(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), name).toSorted(),
  );
  await expect(`${lines.join('\n')}\n`, ADVICE).toMatchFileSnapshot('stored-shapes.txt');
});
