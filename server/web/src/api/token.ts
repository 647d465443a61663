// This file keeps the server's token, which all tabs of the browser share.
import { persistentStore, store } from "../lib/store";

export const token = persistentStore("token");

/** This is true when the server has asked for a token that this browser lacks. */
export const locked = store(false);

/** Returns the headers of a request. The first keeps the UI's own reads out of the access log. */
export function headersWith(offer: string): Record<string, string> {
  return { "X-Chronicle-UI": "1", ...(offer && { Authorization: `Bearer ${offer}` }) };
}

/** Asks the server whether a token, or the lack of one, gives full access. A profile's does not. */
export async function opens(offer: string): Promise<boolean> {
  const { status } = await fetch("./settings", { headers: headersWith(offer) });
  return status !== 401 && status !== 403;
}

/**
 * Removes `?token=` from the address bar, which keeps it out of bookmarks and screen recordings.
 * The token replaces the saved one only if the server accepts it.
 */
export async function takeTokenFromAddress(): Promise<void> {
  const offered = new URLSearchParams(location.search).get("token");
  if (offered === null) return;
  history.replaceState(null, "", location.pathname + location.hash);
  // A token has no spaces, so a space here is a plus sign that URL decoding replaced.
  const plain = offered.replaceAll(" ", "+");
  if (/^[!-~]+$/.test(plain) && (await opens(plain).catch(() => false))) token.set(plain);
}

/** Reloads the page when any tab forgets the token, so that nothing that it showed stays. */
export function followToken(): void {
  token.listeners.add((value) => value || location.reload());
}

/** Reacts to a refused token. One that is left over from an earlier server is dropped. */
export async function onUnauthorized(): Promise<void> {
  if (token.get() && (await opens("").catch(() => false))) token.set("");
  else locked.set(true);
}
