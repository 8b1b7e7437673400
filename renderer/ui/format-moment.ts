const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const dateFormat = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** The time of day, with the date when it is not today. */
export function formatMoment(at: number): string {
  const today = new Date(at).toDateString() === new Date().toDateString();
  return today ? timeFormat.format(at) : `${dateFormat.format(at)}, ${timeFormat.format(at)}`;
}
