import {
  CircleDot,
  Eye,
  House,
  Layers,
  Library,
  Menu,
  MessageCircleQuestion,
  Plug,
  Repeat,
  Search,
  Settings,
  ShieldCheck,
  SquareTerminal,
} from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Status } from "./api/status";
import { searchLink } from "./lib/links";
import { go, link } from "./lib/router";
import { useStore } from "./lib/store";
import { themeChoice } from "./lib/theme";
import { Button } from "./ui/basics";
import { captureState, StatusLight } from "./ui/capture";
import { Segments, submitting } from "./ui/fields";

const PAGES = [
  ["", "Home", House],
  ["search", "Search", Search],
  ["library", "Library", Library],
  ["record", "Record", CircleDot],
  ["contexts", "Contexts", Layers],
  ["ask", "Ask", MessageCircleQuestion],
  ["pack", "What agents see", Eye],
  ["query", "Query", SquareTerminal],
  ["workflows", "Workflows", Repeat],
  ["integrations", "Integrations", Plug],
  ["agents", "Agents", ShieldCheck],
  ["settings", "Settings", Settings],
] as const;

/** These pages are not in the list, and belong under another that is. */
const SECTIONS: Record<string, string> = {
  document: "library",
  entity: "library",
  past: "integrations",
  reference: "integrations",
};

const THEMES = [
  ["", "Auto"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

function SearchBox({ onSearch }: { onSearch(): void }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const shortcut = (event: KeyboardEvent) => {
      const target = event.composedPath()[0] as HTMLElement;
      const typing = target.isContentEditable || target.matches?.("input, textarea, select");
      if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, []);
  function search(): void {
    go(searchLink(input.current?.value.trim() ?? ""));
    input.current?.form?.reset();
    onSearch();
  }
  return (
    <form class="search-box" onSubmit={submitting(search)}>
      <Search />
      <input
        ref={input}
        aria-label="Search history"
        aria-keyshortcuts="/"
        placeholder="Search history"
        autocomplete="off"
      />
      <kbd>/</kbd>
    </form>
  );
}

export function Sidebar({ page, status }: { page: string; status?: Status }) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  const capture = status && captureState(status);
  return (
    <header class={open ? "sidebar open" : "sidebar"}>
      <a class="brand" href={link("/")}>
        <img src="assets/icon.svg" alt="" width="26" height="26" />
        Chronicle
      </a>
      <SearchBox onSearch={close} />
      <nav aria-label="Pages">
        {PAGES.map(([path, name, Icon]) => (
          <a
            key={path}
            class="item"
            href={link(`/${path}`)}
            aria-current={path === (SECTIONS[page] ?? page) ? "page" : undefined}
            onClick={close}
          >
            <Icon />
            {name}
          </a>
        ))}
      </nav>
      <div class="capture">
        {capture && (
          <a class="item" href={link("/record")} title={capture.detail}>
            <StatusLight tone={capture.tone} />
            {capture.title}
          </a>
        )}
        {status?.models?.length ? (
          <a class="item" href={link("/settings/models")} title={status.models.join("\n")}>
            <span class="status-light model" />A model is on
          </a>
        ) : null}
      </div>
      <Segments
        label="Theme"
        value={useStore(themeChoice)}
        options={THEMES}
        onChoose={themeChoice.set}
      />
      <Button
        icon={Menu}
        tone="quiet"
        label="Menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      />
    </header>
  );
}
