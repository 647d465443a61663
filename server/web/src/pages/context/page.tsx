import {
  Download,
  FileText,
  History,
  Pencil,
  Search as SearchIcon,
  SearchX,
  Trash2,
  Users,
  Waypoints,
} from "lucide-preact";
import { useState } from "preact/hooks";
import { ApiError, get, post, remove } from "../../api/client";
import type { Context } from "../../api/contexts";
import { latestMinute, type Status } from "../../api/status";
import { Explorer } from "../../graph/explorer";
import { changed, useLoad } from "../../lib/load";
import { go, link } from "../../lib/router";
import { Badge, Button, LinkButton, PageHeader } from "../../ui/basics";
import { Dialog, FormDialog } from "../../ui/dialog";
import { Exports } from "../../ui/export";
import { Field, Input } from "../../ui/fields";
import { FirstSteps } from "../../ui/first-steps";
import { ForgetDialog } from "../../ui/forget";
import { Await, Empty } from "../../ui/states";
import { describe } from "./describe";
import { Files } from "./files";
import { Meetings } from "./meetings";
import { Search } from "./search";
import { Timeline } from "./timeline";

const TABS = [
  { path: "graph", name: "Graph", Icon: Waypoints, View: Explorer },
  { path: "timeline", name: "Timeline", Icon: History, View: Timeline },
  { path: "search", name: "Search", Icon: SearchIcon, View: Search },
  { path: "files", name: "Files", Icon: FileText, View: Files },
  { path: "meetings", name: "Meetings", Icon: Users, View: Meetings },
] as const;

/**
 * Counting what a long range holds takes as long as reading its graph. So that the two can run side by
 * side, this gives a context's scope from the list of contexts, which counts nothing.
 */
function useEarlyContext(id: string, isWanted: boolean): Context | undefined {
  const listed = useLoad(
    async (signal) => (isWanted ? get("/contexts", { limit: 100 }, signal) : undefined),
    isWanted,
  );
  const row = listed.data?.rows.find((it) => it.id === id);
  if (!isWanted || !row || row.task !== null) return undefined;
  const session = row.sessions.length > 0 ? row.sessions : null;
  return { ...row, scope: { session, from: row.since, to: row.until }, screens: null, preset: "" };
}

export function ContextPage({ id, tab, status }: { id: string; tab?: string; status: Status }) {
  const loaded = useLoad(
    (signal) => get("/contexts/{context}", { context: id }, signal),
    id,
    latestMinute(status),
  );
  const current = TABS.find(({ path }) => path === tab) ?? TABS[0];
  const early = useEarlyContext(id, current.View === Explorer && !loaded.data && !loaded.error);
  const isEmpty = Object.values(status.counts).every((nodes) => !nodes);
  const crumb = (
    <a class="crumb" href={link("/contexts")}>
      Contexts
    </a>
  );
  if (loaded.error instanceof ApiError && loaded.error.kind === "NotFound") {
    return (
      <>
        <PageHeader title="Context">{crumb}</PageHeader>
        <Empty
          icon={SearchX}
          title="This context is not in your history"
          actions={<LinkButton href={link("/contexts")}>See all contexts</LinkButton>}
        >
          It may have been deleted, or its recording forgotten.
        </Empty>
      </>
    );
  }
  return (
    <>
      {loaded.error && <PageHeader title="Context">{crumb}</PageHeader>}
      <Await value={early ? { ...loaded, data: early, stale: false } : loaded} lines={6}>
        {(context) => (
          <>
            <PageHeader
              title={context.name}
              about={early ? <span aria-busy="true">Counting…</span> : describe(context)}
              actions={<Actions context={context} />}
            >
              {crumb}
            </PageHeader>
            <nav class="tabs" aria-label="Views">
              {TABS.map(({ path, name, Icon }) => (
                <a
                  key={path}
                  href={link(`/contexts/${id}/${path}`)}
                  aria-current={path === current.path ? "page" : undefined}
                >
                  <Icon />
                  {name}
                </a>
              ))}
            </nav>
            {isEmpty ? <FirstSteps /> : <current.View context={context} />}
          </>
        )}
      </Await>
    </>
  );
}

function Actions({ context }: { context: Context }) {
  const [open, setOpen] = useState<"export" | "rename" | "delete">();
  const close = () => setOpen(undefined);
  const leave = () => go(link("/contexts"), "replace");
  const title = `Delete ${context.name}`;
  return (
    <>
      {context.running && <Badge tone="bad">Recording</Badge>}
      <Button icon={Download} onClick={() => setOpen("export")}>
        Export
      </Button>
      {context.saved && (
        <Button icon={Pencil} label="Rename context" onClick={() => setOpen("rename")} />
      )}
      {context.kind !== "all" && (
        <Button
          icon={Trash2}
          label={context.saved ? "Delete context" : "Delete recording"}
          onClick={() => setOpen("delete")}
        />
      )}
      {open === "export" && (
        <Dialog title={`Export ${context.name}`} onClose={close}>
          <Exports context={context.id} />
        </Dialog>
      )}
      {open === "rename" && <RenameContext context={context} onClose={close} />}
      {open === "delete" &&
        (context.saved ? (
          <FormDialog
            title={title}
            verb="Delete"
            danger
            onClose={close}
            onSubmit={() => remove("/contexts/{context}", { context: context.id }).then(leave)}
          >
            <p>Only this saved context goes. The history in it stays.</p>
          </FormDialog>
        ) : (
          <ForgetDialog
            title={title}
            selection={{ session: context.sessions[0] }}
            onClose={close}
            onForgotten={leave}
          />
        ))}
    </>
  );
}

function RenameContext({ context, onClose }: { context: Context; onClose(): void }) {
  const [name, setName] = useState(context.name);
  async function rename(): Promise<void> {
    await post("/contexts/{context}/rename", { context: context.id, name });
    changed();
  }
  return (
    <FormDialog title={`Rename ${context.name}`} verb="Rename" onClose={onClose} onSubmit={rename}>
      <Field label="Name" hint="Without a name, it is called after what it holds.">
        <Input value={name} onText={setName} />
      </Field>
    </FormDialog>
  );
}
