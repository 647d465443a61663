import { link } from "../../lib/router";
import { PageHeader } from "../../ui/basics";
import { AccessLog } from "./log";
import { Profiles } from "./profiles";

const TABS = [
  ["profiles", "Profiles"],
  ["log", "Access log"],
] as const;

export function Agents({ tab }: { tab?: string }) {
  const current = tab === "log" ? "log" : "profiles";
  return (
    <>
      <PageHeader title="Agents" about="Decide what each agent may see, and check what it got." />
      <nav class="tabs" aria-label="Sections">
        {TABS.map(([path, name]) => (
          <a
            key={path}
            href={link(`/agents/${path}`)}
            aria-current={path === current ? "page" : undefined}
          >
            {name}
          </a>
        ))}
      </nav>
      <div class="stack narrow">{current === "log" ? <AccessLog /> : <Profiles />}</div>
    </>
  );
}
