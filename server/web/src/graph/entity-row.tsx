import type { EntitySummary } from "../api/graph";
import { labelColour } from "../lib/colours";
import { here } from "../lib/router";
import { Dot } from "../ui/basics";

/** Shows a link that selects an entity. Lists of these links make the graph usable by keyboard. */
export function EntityRow({ entity, note }: { entity: EntitySummary; note: string }) {
  return (
    <li>
      <a class="item" href={here({ node: entity.id })} title={entity.name}>
        <Dot colour={labelColour(entity.label)} />
        <span class="clip grow">{entity.name}</span>
        <small class="clip note">{note}</small>
      </a>
    </li>
  );
}
