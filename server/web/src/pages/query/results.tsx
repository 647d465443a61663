import { Download } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import type { ExactAnswer } from "../../api/client";
import { LABELS } from "../../api/graph";
import type { QueryResult } from "../../api/schema";
import { labelColour } from "../../lib/colours";
import { save } from "../../lib/files";
import { count, sentence } from "../../lib/format";
import { documentLink, EVIDENCE, entityLink, evidenceLink } from "../../lib/links";
import { Button, Card, Dot, joinDetails } from "../../ui/basics";
import { Dialog } from "../../ui/dialog";
import { Segments } from "../../ui/fields";
import { Notice } from "../../ui/states";
import { ResultGraph } from "./graph";
import { csv, elements, isNode, isNumber, type Node, nodeName, written } from "./values";

const ROWS_AT_ONCE = 100;
const CELL_CHARACTERS = 600;

export function Results({ answer }: { answer: ExactAnswer }) {
  const { rows, stats, elapsed_ms, warnings = [], plan } = answer;
  const { nodes, relationships } = useMemo(() => elements(rows), [rows]);
  const [view, setView] = useState(
    nodes.length > 0 && relationships.length > 0 ? "graph" : "table",
  );
  const [node, setNode] = useState<Node>();
  const changes = Object.entries(stats).map(
    ([name, times]) => `${sentence(name)}: ${count(times)}`,
  );
  const actions = rows.length > 0 && (
    <>
      {nodes.length > 0 && (
        <Segments
          label="Show as"
          value={view}
          options={[
            ["table", "Table"],
            ["graph", "Graph"],
          ]}
          onChoose={setView}
        />
      )}
      <Button icon={Download} onClick={() => save("result.csv", csv(answer))}>
        CSV
      </Button>
      <Button icon={Download} onClick={() => save("result.json", answer.json)}>
        JSON
      </Button>
    </>
  );
  return (
    <Card
      title="Result"
      about={joinDetails(count(rows.length, "row"), ...changes, `${elapsed_ms.toFixed(1)} ms`)}
      actions={actions}
    >
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {plan && <pre class="plan">{plan}</pre>}
      {view === "graph" ? (
        <ResultGraph nodes={nodes} relationships={relationships} onOpen={setNode} />
      ) : (
        rows.length > 0 && <Table answer={answer} onOpen={setNode} />
      )}
      {node && <NodeDialog node={node} onClose={() => setNode(undefined)} />}
    </Card>
  );
}

function Table({
  answer: { columns, rows },
  onOpen,
}: {
  answer: QueryResult;
  onOpen(node: Node): void;
}) {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const numeric = columns.map((_, column) => (isNumber(rows[0]?.[column]) ? "number" : undefined));
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div class="table" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {columns.map((name, column) => (
                <th key={name} class={numeric[column]}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, shown).map((row, index) => (
              <tr key={index}>
                {columns.map((name, column) => (
                  <td key={name} class={numeric[column]}>
                    <Cell value={row[column]} onOpen={onOpen} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {shown < rows.length && (
        <div class="row">
          <Button onClick={() => setShown(shown * 2)}>Show more</Button>
          <small>
            {count(shown)} of {count(rows.length)} rows
          </small>
        </div>
      )}
    </>
  );
}

function Cell({ value, onOpen }: { value: unknown; onOpen(node: Node): void }) {
  if (isNode(value)) {
    return (
      <button type="button" class="chip" title={written(value)} onClick={() => onOpen(value)}>
        <Dot colour={labelColour(value.labels[0] ?? "")} />
        <span class="clip">{nodeName(value)}</span>
      </button>
    );
  }
  const text = written(value);
  if (text.length > CELL_CHARACTERS) {
    return (
      <details>
        <summary>{text.slice(0, 80)}…</summary>
        {text}
      </details>
    );
  }
  return <span class={value === null ? "muted" : undefined}>{text}</span>;
}

function NodeDialog({ node, onClose }: { node: Node; onClose(): void }) {
  const { labels, properties } = node;
  const evidence = EVIDENCE.find((kind) => labels.includes(kind));
  return (
    <Dialog title={nodeName(node)} onClose={onClose}>
      <div class="stack">
        <dl class="properties">
          {[["labels", labels.join(", ")] as const, ...Object.entries(properties)].map(
            ([name, value]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{written(value)}</dd>
              </div>
            ),
          )}
        </dl>
        {evidence && (
          <a href={evidenceLink(evidence, Number(properties.id))}>Open the {evidence}</a>
        )}
        {labels.includes("document") && (
          <a href={documentLink(String(properties.id))}>Open the document</a>
        )}
        {labels.some((label) => LABELS.includes(label)) && (
          <a href={entityLink(String(properties.id))}>Open its page</a>
        )}
      </div>
    </Dialog>
  );
}
