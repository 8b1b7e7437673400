import type { Db } from './database.ts';

const preparers = new WeakMap<Db, Db['prepare']>();

/** `db.prepare`, but each text is compiled only once, when it is first used. */
export function cachingPrepare(db: Db): Db['prepare'] {
  const known = preparers.get(db);
  if (known) return known;
  const statements = new Map<string, unknown>();
  const prepare = (sql: string) => statements.get(sql) ?? statements.set(sql, db.prepare(sql)).get(sql);
  preparers.set(db, prepare as Db['prepare']);
  return prepare as Db['prepare'];
}
