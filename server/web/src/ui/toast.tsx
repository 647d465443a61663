import { X } from "lucide-preact";
import { store, useStore } from "../lib/store";
import { inPlainWords } from "../lib/wording";

/** A toast can offer one next step, such as Undo. */
interface Offer {
  name: string;
  run(): Promise<unknown>;
}

const shown = store<{ text: string; offer?: Offer } | undefined>(undefined);

export function toast(text: string, offer?: Offer): void {
  const mine = { text, offer };
  shown.set(mine);
  setTimeout(() => shown.get() === mine && dismissToast(), offer ? 60_000 : 8000);
}

export function dismissToast(): void {
  shown.set(undefined);
}

export function toastFailure(error: Error): void {
  toast(`That did not work: ${error.message}`);
}

export function Toasts() {
  const current = useStore(shown);
  const accept = () => {
    // The offer is taken from the store, so that a press before the next render finds none.
    const offer = shown.get()?.offer;
    dismissToast();
    offer?.run().catch(toastFailure);
  };
  return (
    <div class="toasts" role="status">
      {current && (
        <div class="toast">
          <span>{inPlainWords(current.text)}</span>
          {current.offer && (
            <button type="button" onClick={accept}>
              {current.offer.name}
            </button>
          )}
          <button type="button" aria-label="Dismiss" onClick={dismissToast}>
            <X />
          </button>
        </div>
      )}
    </div>
  );
}
