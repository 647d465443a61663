// The pages of documents and of entities share this layout: views of the subject on the left, and
// its time and related entities on the right.
import { FileQuestion } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { type ActionKind, actionCounts, days, type Subject, subjects } from "../../api/documents";
import { labelPlural } from "../../graph/labels";
import { between, count } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { link, useRoute } from "../../lib/router";
import { Badge, joinDetails, LinkButton, PageHeader } from "../../ui/basics";
import { Await, Empty, Problem } from "../../ui/states";
import { Actions } from "./actions";
import { AllRelated, RELATED, RelatedCard } from "./related";
import { nameOf, pageOf, Rows, sortOf } from "./rows";
import { AllDays, TimeCard } from "./time";

export interface View {
  /** The address names the view by this, in `show=`. */
  key: string;
  title: string;
  count?: number;
  content: ComponentChildren;
}

interface SubjectPageProps {
  noun: string;
  /** The views of the user's actions come after these. */
  views(subject: Subject): View[];
  actions?(subject: Subject): ComponentChildren;
}

export function SubjectPage(props: SubjectPageProps) {
  const id = useRoute().params.get("id") ?? "";
  const loaded = useLoad((signal) => subjects(id, signal), id);
  return (
    <Await value={loaded} lines={8}>
      {(found) => {
        const [subject, other] = found;
        if (subject && !other) return <Layout {...props} subject={subject} />;
        return subject ? (
          <>
            <PageHeader title={nameOf(subject)} about="Several things have this name." />
            <div class="card">
              <Rows rows={found} label="Matches" />
            </div>
          </>
        ) : (
          <>
            <PageHeader title="Not found" />
            <Empty
              icon={FileQuestion}
              title={`This ${props.noun} is not in your history`}
              actions={<LinkButton href={link("/library")}>Open the library</LinkButton>}
            >
              It may have been removed or forgotten, or it may have expired.
            </Empty>
          </>
        );
      }}
    </Await>
  );
}

const ACTIONS: [ActionKind, string][] = [
  ["edit", "Changes"],
  ["command", "Commands"],
  ["message", "Your messages"],
];

function Layout({ subject, views, actions }: SubjectPageProps & { subject: Subject }) {
  const { id, label, first, last, url, former_names, traits, activity } = subject;
  const wanted = useRoute().params.get("show");
  const counts = useLoad((signal) => actionCounts(id, signal));
  const time = useLoad((signal) => days(id, signal));
  const viewLink = (key: string) => `${pageOf(subject)}&show=${key}`;
  const tabs: View[] = [
    ...views(subject),
    ...ACTIONS.filter(([kind]) => counts.data?.[kind] || kind === wanted).map(([kind, title]) => ({
      key: kind,
      title,
      count: counts.data?.[kind],
      content: <Actions subject={subject} kind={kind} />,
    })),
    // The cards on the right lead to these views, which have a tab only while they are open.
    ...[
      { key: "days", title: "Days", content: <AllDays days={time} /> },
      ...RELATED.map((other) => ({
        key: other,
        title: labelPlural(other),
        content: <AllRelated id={id} label={other} />,
      })),
    ].filter(({ key }) => key === wanted),
  ];
  const shown = tabs.find(({ key }) => key === wanted) ?? tabs[0];
  const shelf = ["person", "project"].includes(label) ? label : null;
  return (
    <>
      <PageHeader
        title={nameOf(subject)}
        actions={actions?.(subject)}
        about={
          <span class="facts">
            <span>
              {joinDetails(sortOf(subject), first && between(first, last))}{" "}
              {subject.source === "llm" && <Badge tone="accent">Added by a model</Badge>}
            </span>
            {url && <span>{url}</span>}
            {former_names.length > 0 && <span>Also known as {former_names.join(", ")}</span>}
            {(traits || activity) && (
              <span>From a model: {joinDetails(activity, ...[traits].flat())}</span>
            )}
          </span>
        }
      >
        <a class="crumb" href={link("/library", { show: shelf })}>
          Library
        </a>
      </PageHeader>
      <div class="subject">
        <div class="stack">
          <nav class="tabs" aria-label="Views" aria-busy={counts.stale}>
            {tabs.map((view) => (
              <a
                key={view.key}
                href={viewLink(view.key)}
                aria-current={view === shown ? "page" : undefined}
              >
                {view.title} {view.count !== undefined && <Badge>{count(view.count)}</Badge>}
              </a>
            ))}
          </nav>
          <Problem error={counts.error} retry={counts.retry} />
          <section key={shown?.key} class="card" aria-label={shown?.title}>
            {shown?.content}
          </section>
        </div>
        <div class="stack">
          <TimeCard subject={subject} days={time} all={viewLink("days")} />
          <RelatedCard id={id} all={viewLink} />
        </div>
      </div>
    </>
  );
}
