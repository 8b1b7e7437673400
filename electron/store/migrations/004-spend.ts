export const SPEND = ``;
