import { type Input, post } from "./client";
import type { ExplainedPack } from "./schema";

export type { ExplainedPack, PackLine, Reason } from "./schema";

/** Returns the pack that an agent would get now, with the reasons for its lines. */
export function explainPack(
  request: Input<"post", "/context/explain">,
  signal: AbortSignal,
): Promise<ExplainedPack> {
  return post("/context/explain", request, signal);
}
