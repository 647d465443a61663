// These components offer encryption. It is turned on only when the user confirms.
import { useEffect, useState } from "preact/hooks";
import { post } from "../api/client";
import { refreshAll, type Status } from "../api/status";
import { save } from "../lib/files";
import { store, useStore } from "../lib/store";
import { Badge, Button, Card, Snippet } from "./basics";
import { Dialog, FormDialog } from "./dialog";
import { Choice } from "./fields";
import { Notice } from "./states";

const KEY_PLACES = {
  keychain: "The key is in your system's keychain.",
  key_file: "The key is in a key file.",
  passphrase: "The key comes from your passphrase.",
};

/** The server gives the key only once, so it is kept outside any page until the user has saved it. */
const recoveryKey = store<string | null>(null);

export function EncryptButton() {
  const [asking, setAsking] = useState(false);
  async function turnOn(): Promise<void> {
    recoveryKey.set((await post("/encryption/on", {})).recovery_key);
    await refreshAll();
  }
  return (
    <>
      <Button onClick={() => setAsking(true)}>Turn on encryption</Button>
      {asking && (
        <FormDialog
          title="Encrypt your history"
          verb="Encrypt"
          onClose={() => setAsking(false)}
          onSubmit={turnOn}
        >
          <p>
            Your history, its screenshots and new backups are then unreadable without the key, which
            goes to your system's keychain. You get a recovery key to save. A long history takes a
            few minutes.
          </p>
          <Notice tone="warn">
            Older versions of Chronicle, and other programs that open its files, can no longer read
            them.
          </Notice>
        </FormDialog>
      )}
    </>
  );
}

export function EncryptionCard({ encryption: { on, state, key } }: Pick<Status, "encryption">) {
  return (
    <Card
      title="Encryption"
      about="It protects the history on a lost disk or in a copied backup."
      actions={<Badge tone={on ? "good" : "warn"}>{on ? "On" : "Off"}</Badge>}
    >
      {state === "off" ? (
        <div class="row">
          <EncryptButton />
        </div>
      ) : on ? (
        <p>
          {key && KEY_PLACES[key as keyof typeof KEY_PLACES]} <code>chronicle encryption off</code>{" "}
          decrypts the history.
        </p>
      ) : (
        <Notice tone="warn">
          The history is being converted. If that was interrupted,{" "}
          <code>chronicle encryption {state === "encrypting" ? "on" : "off"}</code> finishes it.
        </Notice>
      )}
    </Card>
  );
}

export function RecoveryKeyDialog() {
  const key = useStore(recoveryKey);
  return key ? <RecoveryKey text={key} /> : null;
}

function RecoveryKey({ text }: { text: string }) {
  const [saved, setSaved] = useState(false);
  // The browser may close a dialog on a second Escape, so a refused close shows it afresh.
  const [attempts, setAttempts] = useState(0);
  const close = () => (saved ? recoveryKey.set(null) : setAttempts(attempts + 1));
  useEffect(() => {
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, []);
  return (
    <Dialog key={attempts} title="Save your recovery key" onClose={close}>
      <div class="stack">
        <p>
          It opens your history and its backups without the keychain, such as on another machine.
          Keep it away from this one, in a password manager or on paper.
        </p>
        <div class="field">
          {/* Masking knows this label, in case the screen is being recorded. */}
          <span>Recovery key:</span>
          <Snippet text={text} />
        </div>
        <Choice
          title="I have saved it"
          about="If you lose both keys, nobody can read the history."
          on={saved}
          onSwitch={setSaved}
        />
        <footer>
          <Button onClick={() => save("chronicle-recovery-key.txt", `${text}\n`)}>Download</Button>
          <Button tone="primary" disabled={!saved} onClick={close}>
            Done
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}
