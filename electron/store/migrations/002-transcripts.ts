export const TRANSCRIPTS = ``;
