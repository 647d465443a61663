import { forgottenAt } from "../../api/status";
import { store } from "../../lib/store";
import type { Definition } from "./statements";

export interface Draft {
  text: string;
  params: string;
  /** This is the query in the address at which the draft was written. */
  from: string | null;
  /** This is the stored query that saving the draft replaces. */
  editing?: Definition;
}

/**
 * This is what the user last typed into the editor. It may quote the screen, so it is kept only in
 * memory, because `forget` cannot reach the storage of a browser that is closed.
 */
export const draft = store<Draft | undefined>(undefined);
forgottenAt.listeners.add(() => draft.set(undefined));
