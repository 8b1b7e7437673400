export const CONVERSATIONS = ``;
