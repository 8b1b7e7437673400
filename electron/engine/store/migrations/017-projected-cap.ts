const renameKindAt = (path: string) =>
  `UPDATE runs SET summary = json_set(summary, '${path}', 'projectedCap') WHERE summary ->> '${path}' = 'hold';`;

/** The pause ahead of the cap was called `hold`, a word with several other meanings. */
export const PROJECTED_CAP = `
${renameKindAt('$.state.pause.kind')}
${renameKindAt('$.state.next.pause.kind')}
UPDATE launches SET steering = json_remove(json_set(steering, '$.waivedPhases', steering -> '$.waivedHolds'), '$.waivedHolds');
`;
