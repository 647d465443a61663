// The UI reads the history by calling the stored queries in `server/queries/`. It writes no Cypher of
// its own, except to list the catalog for the Query page.
import { post } from "./client";
import type { QueryResult } from "./schema";

function named<T>({ columns, rows }: QueryResult): T[] {
  return rows.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]])) as T);
}

/**
 * Calls a built-in stored query, even if the user has stored one of the same name. A parameter that
 * is left out takes its default. Each row is returned as an object with a key for each column.
 */
export async function call<T>(name: string, params: object, signal?: AbortSignal): Promise<T[]> {
  return named(await post("/queries/{name}", { name, params: { ...params } }, signal));
}

type Listing =
  "labels" | "relationshipTypes" | "propertyKeys" | "functions" | "procedures" | "queries";

/** Lists part of the database's catalog as the user's own statements see it. */
export async function catalog<T>(listing: Listing, signal: AbortSignal): Promise<T[]> {
  return named(await post("/query", { query: `CALL db.${listing}()` }, signal));
}
