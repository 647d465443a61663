import type { ContextSummary } from "../../api/contexts";
import { between, count, length, when } from "../../lib/format";
import { joinDetails } from "../../ui/basics";

/** Describes in one line what a context holds. */
export function describe(context: ContextSummary): string {
  const { task, sessions, kind, secs, frames } = context;
  const [start, end] = [context.start ?? context.since, context.end ?? context.until];
  return joinDetails(
    task && `Task: ${task}`,
    kind !== "recording" && sessions.length > 0 && count(sessions.length, "recording"),
    start ? between(start, context.running ? null : end) : end && `Until ${when(end)}`,
    !!secs && length(secs),
    frames !== null && count(frames, "frame"),
  );
}
