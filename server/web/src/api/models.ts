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
