import { KeyRound, Pencil, Plug, Plus, ShieldCheck, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import {
  newToken,
  type Profile,
  profiles,
  RIGHTS,
  removeProfile,
  revokeToken,
} from "../../api/access";
import { token } from "../../api/token";
import { count, when } from "../../lib/format";
import { changed, useLoad } from "../../lib/load";
import { link } from "../../lib/router";
import { Badge, Button, Card, joinDetails, LinkButton, Snippet } from "../../ui/basics";
import { Dialog, FormDialog } from "../../ui/dialog";
import { Await, Empty, Notice } from "../../ui/states";
import { LISTS, ProfileForm, RIGHT_TEXTS } from "./profile-form";

export function Profiles() {
  const loaded = useLoad(profiles);
  const [making, setMaking] = useState(false);
  const add = (
    <Button icon={Plus} onClick={() => setMaking(true)}>
      New profile
    </Button>
  );
  return (
    <>
      <Card
        title="Profiles"
        about="A profile limits a client by time, apps, sites and rights. A client without one sees everything."
        actions={add}
      >
        <Await value={loaded}>
          {(all) =>
            all.length === 0 ? (
              <Empty icon={ShieldCheck} title="No profiles yet">
                Make one, and then set a client up with it under Integrations.
              </Empty>
            ) : (
              <ul class="ruled">
                {all.map((profile) => (
                  <ProfileRow key={profile.name} profile={profile} />
                ))}
              </ul>
            )
          }
        </Await>
        {making && <ProfileForm onClose={() => setMaking(false)} />}
      </Card>
      <Notice tone={token.get() ? "info" : "warn"}>
        <p>
          A profile does not bind an agent that can read your files or run <code>chronicle</code>.
        </p>
        {!token.get() && (
          <p>
            This server has no <code>CHRONICLE_TOKEN</code>, so any program on this machine can also
            call it with no token, and see everything.
          </p>
        )}
      </Notice>
    </>
  );
}

function ProfileRow({ profile }: { profile: Profile }) {
  const { name, days, token_created: made } = profile;
  const [open, setOpen] = useState<"edit" | "token" | "revoke" | "remove">();
  const close = () => setOpen(undefined);
  const limits = LISTS.map(
    ([key, label]) => profile[key].length > 0 && `${label}: ${profile[key].join(", ")}`,
  );
  return (
    <li class="row" aria-label={name}>
      <div class="grow pipe">
        <h3 class="row">
          {name}
          {RIGHTS.filter((right) => profile[right]).map((right) => (
            <Badge key={right} tone="accent">
              {RIGHT_TEXTS[right][0]}
            </Badge>
          ))}
        </h3>
        <p class="muted">
          {joinDetails(days ? `The last ${count(days, "day")}` : "All time", ...limits)}
        </p>
        <small>
          {made ? `Token made: ${when(made)}` : "No token"} ·{" "}
          <a href={link("/agents/log", { profile: name })}>Its calls</a>
        </small>
      </div>
      <div class="row">
        <LinkButton icon={Plug} href={link("/integrations", { profile: name })}>
          Connect
        </LinkButton>
        <Button icon={KeyRound} onClick={() => setOpen(made ? "revoke" : "token")}>
          {made ? "Revoke token" : "New token"}
        </Button>
        <Button icon={Pencil} label="Edit" onClick={() => setOpen("edit")} />
        <Button icon={Trash2} label="Remove" onClick={() => setOpen("remove")} />
      </div>
      {open === "edit" && <ProfileForm profile={profile} onClose={close} />}
      {open === "token" && <TokenDialog name={name} onClose={close} />}
      {open === "revoke" && (
        <FormDialog
          title={`Revoke the token of ${name}`}
          verb="Revoke"
          danger
          onClose={close}
          onSubmit={() => revokeToken(name).then(changed)}
        >
          <p>It stops working at once. The profile stays.</p>
        </FormDialog>
      )}
      {open === "remove" && (
        <FormDialog
          title={`Remove ${name}`}
          verb="Remove"
          danger
          onClose={close}
          onSubmit={() => removeProfile(name).then(changed)}
        >
          <p>Its token is revoked, and every client that uses the profile gets nothing.</p>
        </FormDialog>
      )}
    </li>
  );
}

function TokenDialog({ name, onClose }: { name: string; onClose(): void }) {
  const [made, setMade] = useState<string>();
  const title = `A token for ${name}`;
  async function make(): Promise<false> {
    setMade(await newToken(name));
    return false;
  }
  function done(): void {
    onClose();
    changed();
  }
  if (!made) {
    return (
      <FormDialog title={title} verb="Make a token" onClose={onClose} onSubmit={make}>
        <p>A client needs a token to use this profile over HTTP. One on stdio needs none.</p>
      </FormDialog>
    );
  }
  return (
    <Dialog title={title} onClose={done}>
      <div class="stack">
        <Snippet text={made} />
        <p>
          Send it as a Bearer header, or give the client the address <code>/mcp/</code> followed by
          the token.
        </p>
        <Notice tone="warn">Copy it now. It cannot be shown again.</Notice>
        <footer>
          <Button tone="primary" onClick={done}>
            Done
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}
