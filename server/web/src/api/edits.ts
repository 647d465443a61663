// These functions make, list and undo the edits to the graph.
import { changed } from "../lib/load";
import { post } from "./client";
import { call } from "./queries";

/** A change has all that it takes to make an edit. `entity` is an id, and so is a merge's `to`. */
export type Change =
  | { kind: "rename" | "merge"; entity: string; to: string }
  | { kind: "remove" | "separate"; entity: string; to: null };

function send({ kind, entity, to }: Change): Promise<{ edit: number | null }> {
  switch (kind) {
    case "rename":
      return post("/graph/rename", { id: entity, name: to });
    case "merge":
      return post("/graph/merge", { from: entity, into: to });
    case "remove":
      return post("/graph/remove", { id: entity });
    case "separate":
      // Undoing an automatic merge is what keeps an entity apart.
      return post("/graph/undo", { edit: entity });
  }
}

/**
 * Makes an edit and returns its number, or null if it cannot be undone. `onMade` runs before the
 * page reads the graph again.
 */
export async function makeEdit(change: Change, onMade?: () => void): Promise<number | null> {
  const { edit } = await send(change);
  onMade?.();
  changed();
  return edit;
}

export async function undoEdit(edit: number): Promise<void> {
  await post("/graph/undo", { edit: String(edit) });
  changed();
}

export interface Edit {
  id: number;
  text: string;
  author: "user" | "model";
  /** This is null for an edit that only a model can make. */
  change: Change | null;
  /** This pairs each id in `text` with the name that it had before any edit. */
  names: [string, string][];
}

/** Returns the edits that are in force, newest first. */
export function listEdits(limit: number, signal: AbortSignal): Promise<Edit[]> {
  return call("list_edits", { limit }, signal);
}
