// The library lists the documents, people and projects, so that the page of each can be found.
import { library } from "../../api/documents";
import { status } from "../../api/status";
import { sentence } from "../../lib/format";
import { go, here, type Params, useRoute } from "../../lib/router";
import { useStore } from "../../lib/store";
import { KINDS_OF_WORK } from "../../lib/work";
import { PageHeader } from "../../ui/basics";
import { Input, type Option, Segments, Select } from "../../ui/fields";
import { FirstSteps } from "../../ui/first-steps";
import { Pages } from "./paging";
import { Rows } from "./rows";

const SHELVES = [
  ["document", "Documents"],
  ["person", "People"],
  ["project", "Projects"],
] as const;

const KINDS: Option[] = [
  ["", "All kinds"],
  ...KINDS_OF_WORK.map((kind): Option => [kind, sentence(kind)]),
];

const ORDERS = [
  ["last", "Latest first"],
  ["secs", "Most time first"],
] as const;

export function Library() {
  const { params } = useRoute();
  const isEmpty = !useStore(status)?.counts.document;
  const [label, title] = SHELVES.find(([label]) => label === params.get("show")) ?? SHELVES[0];
  const words = params.get("name") ?? "";
  const shelf = {
    label,
    query: words.trim() || null,
    kind: label === "document" ? params.get("kind") : null,
    order: params.get("order") === "secs" ? "secs" : "last",
  };
  const change = (changes: Params) => go(here({ ...changes, offset: null }), "replace");
  const things = title.toLowerCase();
  return (
    <>
      <PageHeader
        title="Library"
        about="Every document, person and project in your history has a page."
      />
      {isEmpty && <FirstSteps />}
      <div class="row shelf-filter">
        <Segments
          label="Show"
          value={label}
          options={SHELVES}
          onChoose={(show) => change({ show })}
        />
        <Input
          type="search"
          aria-label="Filter by name"
          placeholder="Filter by name"
          value={words}
          onText={(name) => change({ name })}
        />
        {label === "document" && (
          <Select
            label="Kind"
            value={shelf.kind ?? ""}
            options={KINDS}
            onChoose={(kind) => change({ kind })}
          />
        )}
        <Select
          label="Order"
          value={shelf.order}
          options={ORDERS}
          onChoose={(order) => change({ order })}
        />
      </div>
      <div class="card">
        <Pages
          of={shelf}
          read={(offset, signal) => library({ ...shelf, offset }, signal)}
          empty={
            shelf.query || shelf.kind ? `No ${things} match.` : `No ${things} have been seen yet.`
          }
        >
          {({ rows }) => <Rows rows={rows} label={title} />}
        </Pages>
      </div>
    </>
  );
}
