// A moment is a place on a day's timeline. The address gives it as `at=`, with a frame's id or an
// ISO 8601 time.
import { endOf, type FrameSummary, isSpeech, type TimelineEvent } from "../../api/history";
import { indexAt } from "../../ui/lanes";

/** The recorder notices a copy only at its next sample, so an event may follow its frame this late. */
const LATE_MILLIS = 10_000;

export interface Moment {
  time: number;
  /** This frame was on screen, if any was. */
  frame?: FrameSummary;
  /** This began at that very time, or was being said. */
  event?: TimelineEvent;
}

/** Returns the time that `at` gives, unless it is a frame's id or no time at all. */
export function timeOf(at: string): number | undefined {
  // An offset's `+` turns into a space in an address that was written by hand.
  const time = /^[12]\d{3}-\d\d-\d\dT/.test(at) ? Date.parse(at.replace(" ", "+")) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}

export function addressOf({ time, frame, event }: Moment): string {
  return frame?.start === time && !event ? String(frame.id) : new Date(time).toISOString();
}

function frameAt(frames: FrameSummary[], time: number): FrameSummary | undefined {
  const covering = frames.findLast((frame) => frame.start <= time && time < endOf(frame));
  const last = frames[indexAt(frames, time)];
  const isNear = last && last.start - LATE_MILLIS <= time && time <= endOf(last) + LATE_MILLIS;
  return last?.start === time ? last : (covering ?? (isNear ? last : undefined));
}

export function momentOfEvent(event: TimelineEvent, frames: FrameSummary[]): Moment {
  return { time: event.start, frame: frameAt(frames, event.start), event };
}

export function momentAt(time: number, frames: FrameSummary[], events: TimelineEvent[]): Moment {
  const event =
    events.find(({ start }) => start === time) ??
    events.findLast((event) => event.start <= time && time < endOf(event));
  return { time, frame: frameAt(frames, time), event };
}

/** Finds the moment that an address means. */
export function locate(
  at: string,
  frames: FrameSummary[],
  events: TimelineEvent[],
): Moment | undefined {
  const time = timeOf(at);
  if (time === undefined) {
    const frame = frames.find(({ id }) => String(id) === at);
    return frame && { time: frame.start, frame };
  }
  // A time without a fraction may have lost it, so it means whatever began within that second.
  const slack = at.includes(".") ? 0 : 999;
  const began = ({ start }: { start: number }) => time <= start && start <= time + slack;
  const frame = frames.find(began);
  const moment = momentAt((events.find(began) ?? frame)?.start ?? time, frames, events);
  return { ...moment, frame: frame ?? moment.frame };
}

/**
 * Returns the moments that the slider stops at: each frame, and the speech that has none. If the
 * day has neither, they are its events.
 */
export function stepsOf(frames: FrameSummary[], events: TimelineEvent[]): Moment[] {
  const steps: Moment[] = [];
  const all = [...frames, ...events.filter(isSpeech)].sort((a, b) => a.start - b.start);
  let covered = -Infinity;
  for (const item of all) {
    if ("app" in item) {
      steps.push({ time: item.start, frame: item });
      covered = Math.max(covered, endOf(item));
    } else if (item.start >= covered) steps.push({ time: item.start, event: item });
  }
  return steps.length > 0 ? steps : events.map((event) => ({ time: event.start, event }));
}
