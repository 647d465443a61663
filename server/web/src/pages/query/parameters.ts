// This file reads what the user types for a stored query's parameter as a value of its type.
import { offsetText, timeZone, utcOffset } from "../../lib/format";

export interface Parameter {
  name: string;
  type: string;
  /** This is a Cypher expression. */
  default: string | null;
  required: boolean;
}

export interface Argument {
  /** The value is kept as JSON text, which tells 1.0 from 1 and holds any integer exactly. */
  json: string;
  /** JSON has no times, so a time is sent as text and passed through this Cypher function. */
  convert?: string;
}

export interface Kind {
  about: string;
  /** This is the `type` of an input, or another control. A value that cannot be typed has none. */
  control?: "text" | "date" | "time" | "datetime-local" | "yes-no" | "lines";
  /** Returns nothing if the text is not a value of this kind. */
  read(text: string): Argument | undefined;
}

const plain = (json?: string) => (json === undefined ? undefined : { json });
const time = (convert: string, text: string) => ({ json: JSON.stringify(text), convert });

/** Reads a number as the browser's locale writes it, such as `1,000.5` or `1.000,5`. */
function number(text: string): string | undefined {
  const point = (1.5).toLocaleString(undefined, { numberingSystem: "latn" }).charAt(1);
  const [, sign = "", digits = "", fraction] =
    text.trim().match(`^([-+−]?)([^${point}]*)(?:[${point}](\\d+))?$`) ?? [];
  const isGrouped = /^[1-9]\d{0,2}([,.\s'’]\d{2,3})*[,.\s'’]\d{3}$/.test(digits);
  if (!(isGrouped || /^\d+$/.test(digits) || (digits === "" && fraction))) return undefined;
  const whole = BigInt(digits.replace(/\D/g, ""));
  if (!fraction && whole >= 2n ** 63n) return undefined;
  return `${/[-−]/.test(sign) ? "-" : ""}${whole}${fraction ? `.${fraction}` : ""}`;
}

function json(text: string, isWanted = (_: unknown) => true): string | undefined {
  try {
    return isWanted(JSON.parse(text)) ? text.trim() : undefined;
  } catch {
    return undefined;
  }
}

function duration(text: string): Argument | undefined {
  const short = /^(?=.)(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/i;
  const parts = text.replace(/\s/g, "").match(short);
  if (!parts) return /^-?P/.test(text.trim()) ? time("duration", text.trim()) : undefined;
  const [, days = 0, hours = 0, minutes = 0, seconds = 0] = parts;
  return time("duration", `P${days}DT${hours}H${minutes}M${seconds}S`);
}

const NUMBER: Kind = { about: "a number", control: "text", read: (text) => plain(number(text)) };

const KINDS: Record<string, Kind> = {
  STRING: { about: "text", control: "text", read: (text) => plain(JSON.stringify(text)) },
  INTEGER: {
    about: "a whole number",
    control: "text",
    read: (text) => plain(number(text)?.match(/^-?\d+$/)?.[0]),
  },
  FLOAT: { ...NUMBER, read: (text) => plain(number(text)?.replace(/^-?\d+$/, "$&.0")) },
  "INTEGER | FLOAT": NUMBER,
  BOOLEAN: {
    about: "yes or no",
    control: "yes-no",
    read: (text) => plain(text.trim().match(/^(true|false)$/)?.[0]),
  },
  "ZONED DATETIME": {
    about: "a time on your clock",
    control: "datetime-local",
    read: (text) => time("datetime", `${text}[${timeZone()}]`),
  },
  "LOCAL DATETIME": {
    about: "a date and time",
    control: "datetime-local",
    read: (text) => time("localdatetime", text),
  },
  DATE: { about: "a date", control: "date", read: (text) => time("date", text) },
  "ZONED TIME": {
    about: "a time of day on your clock",
    control: "time",
    read: (text) => time("time", text + offsetText(utcOffset())),
  },
  "LOCAL TIME": {
    about: "a time of day",
    control: "time",
    read: (text) => time("localtime", text),
  },
  DURATION: { about: "a length of time, such as 1h 30m", control: "text", read: duration },
  MAP: {
    about: 'JSON, such as {"from": "2h ago"}',
    control: "text",
    read: (text) => plain(json(text, (value) => value instanceof Object && !Array.isArray(value))),
  },
  POINT: {
    about: 'JSON, such as {"x": 1, "y": 2}',
    control: "text",
    read: (text) => (json(text) ? { json: text, convert: "point" } : undefined),
  },
};

const ANYTHING: Kind = {
  about: "a number, JSON or text",
  control: "text",
  // A leading zero marks a code such as 007, and not a number.
  read: (text) =>
    plain((/^\s*0\d/.test(text) ? null : number(text)) ?? json(text) ?? JSON.stringify(text)),
};

function lines(item: Kind): Kind {
  return {
    about: `${item.about} on each line`,
    control: "lines",
    read(text) {
      const typed = text.split("\n").filter((line) => line.trim());
      const items = typed.map((line) => item.read(line)?.json);
      return items.includes(undefined) ? undefined : { json: `[${items.join(", ")}]` };
    },
  };
}

/** Takes a parameter of no type for a time, if the query's text uses it as one. */
export function withUsedType(parameter: Parameter, source: string): Parameter {
  const asTime = /\bdatetime\(\s*\$(\w+)\s*\)|\.(?:ts|first|last)\s*[<>]=?\s*\$(\w+)/gi;
  const isTime = [...source.matchAll(asTime)].some((it) => (it[1] ?? it[2]) === parameter.name);
  return isTime && parameter.type === "ANY" ? { ...parameter, type: "ZONED DATETIME" } : parameter;
}

export function kindOf(declared: string): Kind {
  const type = declared.replaceAll(" NOT NULL", "");
  const item = type.match(/^LIST<(.*)>$/)?.[1];
  if (/^(NODE|RELATIONSHIP|PATH)$/.test(item ?? type))
    return { about: "only another query can give this", read: () => undefined };
  if (item === undefined)
    return KINDS[type.includes("ZONED DATETIME") ? "ZONED DATETIME" : type] ?? ANYTHING;
  if (/^(STRING|INTEGER|FLOAT)$/.test(item)) return lines(kindOf(item));
  return { about: "a JSON list", control: "text", read: (it) => plain(json(it, Array.isArray)) };
}
