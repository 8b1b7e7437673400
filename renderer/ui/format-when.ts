/** The time for today, and the date as well for any other day. */
export function formatWhen(at: number): string {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { timeStyle: 'short', dateStyle: today ? undefined : 'medium' });
}
