import { Download } from "lucide-preact";
import { download } from "../api/client";
import { token } from "../api/token";
import { useAction } from "../lib/load";
import { queryString } from "../lib/router";
import { Problem } from "./states";

const FORMATS = [
  ["md", "Markdown", "To paste into any chat"],
  ["json", "JSON", "For your own scripts"],
  ["graphml", "GraphML", "For Gephi, yEd and NetworkX"],
  ["cypher", "Cypher", "For Neo4j and FalkorDB"],
] as const;

export function Exports({ context }: { context: string }) {
  const action = useAction();
  return (
    <div class="stack">
      <div class="tiles">
        {FORMATS.map(([format, name, use]) => {
          const params = { context, format };
          // A plain link streams the file to disk but cannot send the token, so with a token the
          // page fetches the file itself.
          const withToken = (event: Event) => {
            if (!token.get()) return;
            event.preventDefault();
            action.run(() => download("/contexts/export", params));
          };
          return (
            <a
              key={format}
              class="tile"
              href={`contexts/export${queryString(params)}`}
              download
              onClick={withToken}
            >
              <Download />
              <span>
                <strong>{name}</strong>
                <small>{use}</small>
              </span>
            </a>
          );
        })}
      </div>
      {action.busy && (
        <p role="status" class="muted">
          Preparing the file…
        </p>
      )}
      <Problem error={action.error} />
    </div>
  );
}
