import { Compass } from "lucide-preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { refreshStatus, type Status, status, statusError } from "./api/status";
import { locked } from "./api/token";
import { link, useRoute } from "./lib/router";
import { useStore } from "./lib/store";
import { Agents } from "./pages/agents/page";
import { Ask } from "./pages/ask";
import { ContextPage } from "./pages/context/page";
import { Contexts } from "./pages/contexts";
import { Home } from "./pages/home/page";
import { Integrations } from "./pages/integrations";
import { DocumentPage } from "./pages/library/document";
import { EntityPage } from "./pages/library/entity";
import { Library } from "./pages/library/page";
import { Pack } from "./pages/pack/page";
import { Past } from "./pages/past/page";
import { Query } from "./pages/query/page";
import { Record } from "./pages/record";
import { Reference } from "./pages/reference";
import { Search } from "./pages/search/page";
import { Settings } from "./pages/settings/page";
import { Unlock } from "./pages/unlock";
import { Workflows } from "./pages/workflows/page";
import { Sidebar } from "./sidebar";
import { LinkButton, PageHeader } from "./ui/basics";
import { RecoveryKeyDialog } from "./ui/encryption";
import { Empty, Loading, Problem } from "./ui/states";
import { Toasts } from "./ui/toast";
import { Viewer } from "./ui/viewer";

function Page({ path, status }: { path: string[]; status: Status }) {
  const [fault, reset] = useErrorBoundary((error) => console.error(error));
  if (fault) return <Problem error={fault} retry={reset} />;
  const [page = "", id, tab] = path;
  switch (page) {
    case "":
      return <Home status={status} />;
    case "search":
      return <Search />;
    case "library":
      return <Library />;
    case "document":
      return <DocumentPage />;
    case "entity":
      return <EntityPage />;
    case "pack":
      return <Pack />;
    case "past":
      return <Past />;
    case "record":
      return <Record status={status} />;
    case "contexts":
      return id ? <ContextPage id={id} tab={tab} status={status} /> : <Contexts status={status} />;
    case "ask":
      return <Ask status={status} />;
    case "query":
      return <Query />;
    case "workflows":
      return <Workflows />;
    case "integrations":
      return <Integrations />;
    case "reference":
      return <Reference />;
    case "agents":
      return <Agents tab={id} />;
    case "settings":
      return <Settings section={id} status={status} />;
    default:
      return (
        <>
          <PageHeader title="Not found" />
          <Empty
            icon={Compass}
            title="There is no such page"
            actions={<LinkButton href={link("/")}>Go home</LinkButton>}
          />
        </>
      );
  }
}

export function App() {
  const { path, params } = useRoute();
  const [now, error, isLocked] = [useStore(status), useStore(statusError), useStore(locked)];
  const main = useRef<HTMLElement>(null);
  const page = [path[0], path[0] === "contexts" ? path[1] : params.get("id")].join("/");
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
  }, [page]);
  if (isLocked) return <Unlock />;
  return (
    <>
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Sidebar page={path[0] ?? ""} status={error ? undefined : now} />
      <main ref={main} tabIndex={-1}>
        <Problem error={error} retry={refreshStatus} />
        {now ? <Page key={page} path={path} status={now} /> : !error && <Loading />}
        <Viewer />
        <RecoveryKeyDialog />
      </main>
      <Toasts />
    </>
  );
}
