// Times are shown on the browser's clock and in its locale.

export type Moment = string | number | Date;

function formatter(options: Intl.DateTimeFormatOptions): (moment: Moment) => string {
  let format: Intl.DateTimeFormat | undefined;
  return (moment) => {
    const date = new Date(moment);
    format ??= new Intl.DateTimeFormat(undefined, options);
    return Number.isNaN(date.getTime()) ? String(moment) : format.format(date);
  };
}

export const clock = formatter({ hour: "numeric", minute: "2-digit" });
export const exactClock = formatter({ timeStyle: "medium" });
export const weekday = formatter({ weekday: "short" });
export const monthDay = formatter({ month: "short", day: "numeric" });
export const fullDate = formatter({ dateStyle: "full" });
const datedYear = formatter({ dateStyle: "medium" });

/** A span is a range of epoch milliseconds. It includes `from` and excludes `to`. */
export interface Span {
  from: number;
  to: number;
}

/**
 * Returns the local day that contains `moment`, or the day `shift` days from it. A day is not
 * always 24 hours long.
 */
export function dayOf(moment: Moment, shift = 0): Span {
  const date = new Date(moment);
  const midnight = (days: number) =>
    new Date(date.getFullYear(), date.getMonth(), date.getDate() + days).getTime();
  return { from: midnight(shift), to: midnight(shift + 1) };
}

/** Formats a day as `2026-03-02`, the form that links and date fields use. */
export function dayKey(moment: Moment): string {
  const date = new Date(moment);
  const two = (number: number) => String(number).padStart(2, "0");
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
}

export function parseDay(key: string | null): Span | undefined {
  const noon = /^[12]\d{3}-\d\d-\d\d$/.test(key ?? "") ? Date.parse(`${key}T12:00`) : Number.NaN;
  return Number.isNaN(noon) ? undefined : dayOf(noon);
}

export function dayName(moment: Moment): string {
  const shift = [-1, 0, 1].findIndex((days) => dayOf(Date.now(), days).from === dayOf(moment).from);
  const thisYear = new Date(moment).getFullYear() === new Date().getFullYear();
  const date = thisYear ? `${weekday(moment)}, ${monthDay(moment)}` : datedYear(moment);
  return ["Yesterday", "Today", "Tomorrow"][shift] ?? date;
}

export function when(moment: Moment): string {
  return `${dayName(moment)}, ${clock(moment)}`;
}

export function between(start: Moment, end: Moment | null): string {
  if (end === null) return `Since ${when(start)}`;
  return `${when(start)} – ${dayKey(start) === dayKey(end) ? clock(end) : when(end)}`;
}

/** Formats a duration as `45s`, `12m` or `1h 20m`. */
export function length(secs: number): string {
  if (secs < 59.5) return `${Math.round(secs)}s`;
  const minutes = Math.round(secs / 60);
  const parts = [`${count(Math.floor(minutes / 60))}h`, `${minutes % 60}m`];
  return parts.filter((part) => !part.startsWith("0")).join(" ");
}

/** Formats an elapsed time as `4:07` or `1:04:07`. */
export function stopwatch(millis: number): string {
  const secs = Math.max(0, Math.floor(millis / 1000));
  const two = (number: number) => String(Math.floor(number) % 60).padStart(2, "0");
  const head = secs < 3600 ? Math.floor(secs / 60) : `${Math.floor(secs / 3600)}:${two(secs / 60)}`;
  return `${head}:${two(secs)}`;
}

export function count(number: number, noun?: string, plural = `${noun}s`): string {
  const digits = number.toLocaleString();
  return noun ? `${digits} ${number === 1 ? noun : plural}` : digits;
}

/** Turns a name such as `app_switch` into `App switch`. */
export function sentence(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** Returns the name of the browser's time zone, such as `Europe/Berlin`. */
export function timeZone(): string {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** Returns how many seconds the browser's clock is now ahead of UTC. */
export function utcOffset(): number {
  return -60 * new Date().getTimezoneOffset();
}

/** Formats an offset from UTC as `+05:30`. */
export function offsetText(secs: number): string {
  return (secs < 0 ? "-" : "+") + new Date(Math.abs(secs) * 1000).toISOString().slice(11, 16);
}

/** Reads the value of a number field. An empty field gives null. */
export function typedNumber(text: string): number | null {
  return text.trim() === "" ? null : Number(text);
}
