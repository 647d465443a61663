// These functions manage profiles and read the access log.
import type { Params } from "../lib/router";
import { get, type Page, post, remove } from "./client";

export const RIGHTS = ["screenshots", "record", "write"] as const;
export type Right = (typeof RIGHTS)[number];
export type ProfileList = "apps" | "except_apps" | "sites" | "except_sites";

export interface Profile extends Record<Right, boolean>, Record<ProfileList, string[]> {
  name: string;
  days: number | null;
  token_created: string | null;
}

/** What is left out stays as it is. With `days: 0`, the profile has no limit of time. */
export interface ProfileChange extends Partial<Record<ProfileList, string[]>> {
  days?: number;
  allow: Right[];
  deny: Right[];
}

const path = (name: string): string => `/profiles/${encodeURIComponent(name)}`;

export async function profiles(signal?: AbortSignal): Promise<Profile[]> {
  return (await get<{ profiles: Profile[] }>("/profiles", {}, signal)).profiles;
}

export interface SavedProfile extends Profile {
  unmatched_apps: string[];
}

export function setProfile(name: string, change: ProfileChange): Promise<SavedProfile> {
  return post(path(name), change);
}

export function removeProfile(name: string): Promise<void> {
  return remove(path(name));
}

export async function newToken(name: string): Promise<string> {
  return (await post<{ token: string }>(`${path(name)}/token`)).token;
}

export function revokeToken(name: string): Promise<void> {
  return remove(`${path(name)}/token`);
}

export interface AccessEntry {
  time: string;
  client: string;
  door: "stdio" | "http" | "rest" | "web" | "bolt";
  profile: string | null;
  operation: string;
  via: string | null;
  asked: string | null;
  outcome: "answered" | "refused" | "failed";
  frames: number[];
  more_frames: number;
  screenshot: boolean;
  bytes: number | null;
}

export interface AccessPage extends Page<AccessEntry> {
  damaged_files: number;
}

export function accessLog(filters: Params, signal: AbortSignal): Promise<AccessPage> {
  return get("/access", filters, signal);
}
