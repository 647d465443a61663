// These functions put a week and its time into words, alike on all of Home's cards.
import { length, monthDay, type Span } from "../../lib/format";

export const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

export function dates({ from, to }: Span): string {
  return `${monthDay(from)} – ${monthDay(to - 1)}`;
}

export function totalTime(secs: number, estimated: number): string {
  if (estimated < 1) return `${length(secs)} recorded`;
  if (secs - estimated < 1) return `${length(secs)}, all estimated`;
  return `${length(secs)}, of which ${length(estimated)} is estimated`;
}
