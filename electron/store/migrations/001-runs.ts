export const RUNS = ``;
