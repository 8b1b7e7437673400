export const CHANGES = ``;
