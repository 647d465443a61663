// The Query page reads the database's catalog to complete names and to list the stored queries.
import { catalog } from "../../api/queries";
import type { Word } from "../../widgets/cypher";
import type { Definition } from "./statements";

export interface Stored extends Definition {
  signature: string;
  builtin: boolean;
  source: string;
}

/** Each entry gives a kind of word, the listing that has those words, and the column of their names. */
const LISTINGS = [
  ["label", "labels", "label"],
  ["type", "relationshipTypes", "relationshipType"],
  ["property", "propertyKeys", "propertyKey"],
  ["function", "functions", "name"],
  ["procedure", "procedures", "name"],
] as const;

export async function loadVocabulary(signal: AbortSignal): Promise<Word[]> {
  const lists = LISTINGS.map(async ([kind, listing, column]) => {
    const rows = await catalog<Record<typeof column, string> & { signature?: string }>(
      listing,
      signal,
    );
    return rows.map((row) => ({ kind, name: row[column], about: row.signature ?? null }));
  });
  return (await Promise.all(lists)).flat();
}

/** Returns `get_context` first, and then the other queries by name. */
export async function loadStoredQueries(signal: AbortSignal): Promise<Stored[]> {
  const rank = ({ name }: Stored) => Number(name !== "get_context");
  const all = await catalog<Stored>("queries", signal);
  return all.sort((a, b) => rank(a) - rank(b) || Number(a.name > b.name) - Number(a.name < b.name));
}
