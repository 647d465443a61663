// These functions manage profiles and read the access log.
import { get, type Input, post, remove } from "./client";
import type { AccessPage, ProfileStatus, SavedProfile } from "./schema";

export const RIGHTS = ["screenshots", "record", "write"] as const;
export type Right = (typeof RIGHTS)[number];
export type ProfileList = "apps" | "except_apps" | "sites" | "except_sites";
export type Profile = ProfileStatus;

/** What is left out stays as it is. With `days: 0`, the profile has no limit of time. */
export type ProfileChange = Omit<Input<"post", "/profiles/{name}">, "name">;

export async function profiles(signal?: AbortSignal): Promise<Profile[]> {
  return (await get("/profiles", {}, signal)).profiles;
}

export function setProfile(name: string, change: ProfileChange): Promise<SavedProfile> {
  return post("/profiles/{name}", { name, ...change });
}

export function removeProfile(name: string): Promise<unknown> {
  return remove("/profiles/{name}", { name });
}

export async function newToken(name: string): Promise<string> {
  return (await post("/profiles/{name}/token", { name })).token;
}

export function revokeToken(name: string): Promise<unknown> {
  return remove("/profiles/{name}/token", { name });
}

export function accessLog(
  filters: Input<"get", "/access">,
  signal: AbortSignal,
): Promise<AccessPage> {
  return get("/access", filters, signal);
}
