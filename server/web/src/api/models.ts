import { get } from "./client";

export interface Endpoint {
  provider: string;
  model: string;
  base_url: string;
  local: boolean;
  key_source: string | null;
}

export interface Provider {
  name: string;
  base_url: string;
  model: string | null;
  key_setting: string | null;
}

export interface ModelStatus {
  enabled: boolean;
  provider: string | null;
  model: string | null;
  key_source: string | null;
  ask: Endpoint | null;
  problem: string | null;
  /** These sentences say what is sent to which model. */
  sends: string[];
  last_llm_error: string | null;
  last_llm_error_at: string | null;
  calls_today: number;
  daily_calls: number;
  providers: Provider[];
}

export function modelStatus(signal: AbortSignal): Promise<ModelStatus> {
  return get("/llm/status", {}, signal);
}

/** Describes a model that runs on this machine. */
export interface LocalModel {
  state: "off" | "missing" | "damaged" | "installed";
  problem: string | null;
  bytes: number;
  download_bytes: number;
  downloaded_bytes: number;
  host: string | null;
  pulling: boolean;
  pull_error: string | null;
}

export async function meaningModel(signal: AbortSignal): Promise<LocalModel> {
  return (await get<{ models: [LocalModel] }>("/models", {}, signal)).models[0];
}
