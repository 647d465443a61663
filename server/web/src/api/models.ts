import { get } from "./client";
import type { LocalModels, ModelStatus } from "./schema";

export function modelStatus(signal: AbortSignal): Promise<ModelStatus> {
  return get("/llm/status", {}, signal);
}

/** Describes a model that runs on this machine. */
export type LocalModel = LocalModels["models"][number];

export async function meaningModel(signal: AbortSignal): Promise<LocalModel> {
  return (await get("/models", {}, signal)).models[0] as LocalModel;
}
