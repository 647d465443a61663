import { useState } from "preact/hooks";
import { profiles } from "../api/access";
import { get } from "../api/client";
import type { ClientSetup } from "../api/schema";
import { token } from "../api/token";
import { useLoad } from "../lib/load";
import { go, here, link, useRoute } from "../lib/router";
import { Badge, Card, PageHeader, Snippet } from "../ui/basics";
import { ContextSelect } from "../ui/context-select";
import { Exports } from "../ui/export";
import { type Option, Select } from "../ui/fields";
import { PastCard } from "../ui/past";
import { Await, Notice } from "../ui/states";

const TITLES = new Map([
  ["claude-desktop", "Claude Desktop"],
  ["claude-code", "Claude Code"],
  ["cursor", "Cursor"],
  ["vscode", "VS Code"],
  ["windsurf", "Windsurf"],
  ["codex", "Codex"],
  ["gemini-cli", "Gemini CLI"],
  ["cline", "Cline"],
  ["lm-studio", "LM Studio"],
  ["zed", "Zed"],
  ["continue", "Continue"],
  ["goose", "Goose"],
  ["gemini-api", "Gemini API"],
  ["http", "Any HTTP client"],
]);

export function Integrations() {
  const { params } = useRoute();
  const [wanted, profile] = [params.get("client"), params.get("profile") ?? ""];
  const [context, setContext] = useState("all");
  const loaded = useLoad(
    (signal) => get("/clients", { url: location.origin, profile }, signal),
    profile,
  );
  const named = (useLoad(profiles).data ?? []).map(
    ({ name }): Option => [name, `Profile: ${name}`],
  );
  const reference = token.get() ? link("/reference") : "docs";
  return (
    <>
      <PageHeader
        title="Integrations"
        about="Give an agent your history over MCP, or take it elsewhere as a file."
        actions={
          (named.length > 0 || profile) && (
            <Select
              label="Profile"
              value={profile}
              options={[["", "No profile"], ...named]}
              onChoose={(name) => go(here({ profile: name }), "replace")}
            />
          )
        }
      />
      <Await value={loaded} lines={8}>
        {({ clients }) => {
          const chosen = clients.find(({ name }) => name === wanted) ?? clients[0];
          return (
            <div class="master">
              <nav class="list" aria-label="Clients">
                {clients.map(({ name, installed }) => (
                  <a
                    key={name}
                    class="item"
                    href={here({ client: name })}
                    aria-current={name === chosen?.name ? "page" : undefined}
                  >
                    <span class="grow">{TITLES.get(name) ?? name}</span>
                    {installed && <Badge tone="good">Set up</Badge>}
                  </a>
                ))}
              </nav>
              <div class="stack">
                {chosen && <SetUp client={chosen} profile={profile} />}
                <PastCard />
                <Card
                  title="Export"
                  about="The graph and its evidence, for tools without MCP."
                  actions={
                    <ContextSelect
                      label="Context to export"
                      value={context}
                      onChoose={setContext}
                    />
                  }
                >
                  <Exports context={context} />
                </Card>
                <p class="muted">
                  These pages use only the public REST API, so your own programs can do all that
                  they do. See the <a href={reference}>API reference</a>.
                </p>
              </div>
            </div>
          );
        }}
      </Await>
    </>
  );
}

function SetUp({ client, profile }: { client: ClientSetup; profile: string }) {
  const { name, installable, installed, files, snippet } = client;
  const flag = profile ? ` --profile ${profile}` : "";
  const [file] = name === "claude-code" ? [] : files;
  return (
    <Card
      title={TITLES.get(name) ?? name}
      actions={
        installed && (
          <Badge tone="good">Already set up{client.profile && `, with ${client.profile}`}</Badge>
        )
      }
    >
      <div class="stack">
        {installable && (
          <div class="field">
            <p>
              Run this in a terminal, then restart the client. It keeps a backup of the old
              configuration.
            </p>
            <Snippet text={`chronicle mcp install ${name}${flag}`} />
          </div>
        )}
        <div class="field">
          <p>
            {installable ? "Or " : ""}
            {file ? (
              <>
                {installable ? "merge" : "Merge"} this into <code>{file}</code>.
              </>
            ) : (
              `${installable ? "run" : "Run"} this.`
            )}
          </p>
          <Snippet text={snippet.trim()} />
        </div>
        <Notice>
          Then ask it “What was I working on?”{" "}
          {profile ? (
            `It sees only what the profile ${profile} permits.`
          ) : (
            <>
              Without a <a href={link("/agents")}>profile</a>, it can read all your history.
            </>
          )}
        </Notice>
      </div>
    </Card>
  );
}
