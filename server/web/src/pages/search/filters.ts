// A search lives in the address: `q`, `app`, `kind`, and either `when` or the days `from` and `to`.
// Days are those of the browser's clock.
import type { SearchRequest } from "../../api/search";
import { dayOf, parseDay, type Span } from "../../lib/format";

export const FIELDS = ["q", "when", "from", "to", "app", "kind"] as const;
export type Fields = Record<(typeof FIELDS)[number], string>;

export const NO_FILTERS = { when: "", from: "", to: "", app: "", kind: "" };

/** This value of `when` shows the fields for `from` and `to`. */
export const CHOSEN_DAYS = "days";

/** Each period has its first and last day, counted from today. */
export const PERIODS = [
  { when: "today", name: "Today", days: [0, 0] },
  { when: "yesterday", name: "Yesterday", days: [-1, -1] },
  { when: "week", name: "Last 7 days", days: [-6, 0] },
  { when: "month", name: "Last 30 days", days: [-29, 0] },
] as const;

export function readFields(params: URLSearchParams): Fields {
  const fields = Object.fromEntries(FIELDS.map((name) => [name, params.get(name) ?? ""])) as Fields;
  const [from, to] = [fields.from, fields.to].map((day) => (parseDay(day) ? day : ""));
  const isKnown = fields.when === CHOSEN_DAYS || PERIODS.some(({ when }) => when === fields.when);
  const when = from || to ? CHOSEN_DAYS : isKnown ? fields.when : "";
  return { ...fields, q: fields.q.trim(), when, from: from ?? "", to: to ?? "" };
}

function span({ when, from, to }: Fields): Partial<Span> {
  const days = PERIODS.find((period) => period.when === when)?.days;
  if (!days) return { from: parseDay(from)?.from, to: parseDay(to)?.to };
  return { from: dayOf(Date.now(), days[0]).from, to: dayOf(Date.now(), days[1]).to };
}

export function request(fields: Fields): SearchRequest {
  const { q, app, kind } = fields;
  return { words: q, app: app || null, kind: kind || null, span: span(fields) };
}

export function isFiltered({ when, app, kind }: Fields): boolean {
  return Boolean(when || app || kind);
}
