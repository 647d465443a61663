import type { Context } from "../../api/contexts";
import { SearchView } from "../search/view";

export function Search({ context }: { context: Context }) {
  return <SearchView extent={context} narrowed={context.kind !== "all"} />;
}
