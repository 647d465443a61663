import { useState } from "preact/hooks";
import { get, post } from "../../api/client";
import { modelStatus } from "../../api/models";
import type { RetentionPreview } from "../../api/schema";
import { refreshAll, type Status } from "../../api/status";
import { token } from "../../api/token";
import { useAction, useLoad } from "../../lib/load";
import { link } from "../../lib/router";
import { SECTIONS, type Section, type Value, type Values } from "../../lib/settings";
import { store, useStore } from "../../lib/store";
import { Button, Card, PageHeader } from "../../ui/basics";
import { EncryptionCard } from "../../ui/encryption";
import { submitting } from "../../ui/fields";
import { MeaningCard } from "../../ui/meaning";
import { Await, Problem } from "../../ui/states";
import { toast } from "../../ui/toast";
import { Control } from "./control";
import { Forget } from "./forget";
import { Redact } from "./redact";
import { previewRetention, RetentionDialog } from "./retention";
import { Sent } from "./sent";

/** Unsaved changes are kept here, so that they survive a visit to another page. */
const unsaved = store<Values>({});

export function Settings({ section: path, status }: { section?: string; status: Status }) {
  const section = SECTIONS.find((each) => each.path === path) ?? (SECTIONS[0] as Section);
  const [loaded, models] = [
    useLoad<Values>(async (signal) => ({ ...(await get("/settings", {}, signal)) })),
    useLoad(modelStatus),
  ];
  const [draft, action] = [useStore(unsaved), useAction()];
  // Fields keep their own text, such as a half-typed number, until this key changes.
  const [formKey, setFormKey] = useState(0);
  const [justSaved, setJustSaved] = useState<{ over?: Values; values: Values }>();
  const [expiring, setExpiring] = useState<RetentionPreview>();
  const saved = justSaved && justSaved.over === loaded.data ? justSaved.values : loaded.data;

  function change(key: string, value: Value): void {
    const { [key]: _, ...others } = unsaved.get();
    unsaved.set(
      JSON.stringify(value) === JSON.stringify(saved?.[key]) ? others : { ...others, [key]: value },
    );
  }
  function discard(): void {
    unsaved.set({});
    setFormKey(formKey + 1);
  }
  async function save(): Promise<void> {
    setJustSaved({ over: loaded.data, values: { ...(await post("/settings", unsaved.get())) } });
    discard();
    toast("Settings saved.");
    await refreshAll();
  }
  async function review(): Promise<void> {
    const preview = await previewRetention(unsaved.get());
    if (preview) setExpiring(preview);
    else await save();
  }
  return (
    <>
      <PageHeader
        title="Settings"
        about={
          <>
            Your history and settings are in <code>{status.home}</code>.
          </>
        }
        actions={token.get() && <Button onClick={() => token.set("")}>Forget the token</Button>}
      />
      <nav class="tabs" aria-label="Sections">
        {SECTIONS.map(({ path, name }) => (
          <a
            key={path}
            href={link(`/settings/${path}`)}
            aria-current={path === section.path ? "page" : undefined}
          >
            {name}
          </a>
        ))}
      </nav>
      <div class="stack narrow">
        {section.path === "models" && (
          <Await value={models}>{(found) => <Sent models={found} />}</Await>
        )}
        {section.path === "models" && <MeaningCard />}
        <Await value={loaded} lines={8}>
          {() => (
            <form key={formKey} class="stack" onSubmit={submitting(() => action.run(review))}>
              {section.groups.map(({ title, about, settings }) => (
                <Card key={title} title={title} about={about}>
                  <div class="ruled">
                    {settings.map((setting) => (
                      <Control
                        key={setting.key}
                        setting={setting}
                        values={{ ...saved, ...draft }}
                        providers={models.data?.providers ?? []}
                        onChange={(value) => change(setting.key, value)}
                      />
                    ))}
                  </div>
                </Card>
              ))}
              {Object.keys(draft).length > 0 && (
                <div class="card save-bar stack snug">
                  <Problem error={action.error} />
                  <div class="row">
                    <strong class="grow">Unsaved changes</strong>
                    <Button onClick={discard}>Discard</Button>
                    <Button type="submit" tone="primary" busy={action.busy}>
                      Save
                    </Button>
                  </div>
                </div>
              )}
            </form>
          )}
        </Await>
        {section.path === "privacy" && <Redact />}
        {section.path === "data" && <EncryptionCard encryption={status.encryption} />}
        {section.path === "data" && <Forget />}
        {expiring && (
          <RetentionDialog
            expiring={expiring}
            onConfirm={save}
            onClose={() => setExpiring(undefined)}
          />
        )}
      </div>
    </>
  );
}
