import { useState } from "preact/hooks";
import { refreshStatus } from "../api/status";
import { locked, opens, token } from "../api/token";
import { useAction } from "../lib/load";
import { Button, PageHeader } from "../ui/basics";
import { Field, Input, submitting } from "../ui/fields";
import { Problem } from "../ui/states";

export function Unlock() {
  const [offer, setOffer] = useState("");
  const action = useAction();
  async function unlock(): Promise<void> {
    if (!(await opens(offer.trim()))) throw new Error("That is not the token.");
    token.set(offer.trim());
    await refreshStatus();
    locked.set(false);
  }
  return (
    <main class="unlock">
      <form class="card stack" onSubmit={submitting(() => action.run(unlock))}>
        <img src="assets/icon.svg" alt="" width="40" height="40" />
        <PageHeader
          title="Enter your token"
          about="This server was started with CHRONICLE_TOKEN. This browser will remember it."
        />
        <Field label="Token">
          <Input
            type="password"
            required
            pattern="\s*[!-~]+\s*"
            autofocus
            value={offer}
            onText={setOffer}
          />
        </Field>
        <Problem error={action.error} />
        <Button type="submit" tone="primary" busy={action.busy}>
          Unlock
        </Button>
      </form>
    </main>
  );
}
