import { X } from "lucide-preact";
import { store, useStore } from "../lib/store";
import { inPlainWords } from "../lib/wording";

interface Toast {
  text: string;
  undo?: () => Promise<unknown>;
}

const shown = store<Toast | undefined>(undefined);

export function toast(text: string, undo?: Toast["undo"]): void {
  const mine = { text, undo };
  shown.set(mine);
  setTimeout(() => shown.get() === mine && shown.set(undefined), undo ? 60_000 : 8000);
}

export function toastFailure(error: Error): void {
  toast(`That did not work: ${error.message}`);
}

export function Toasts() {
  const current = useStore(shown);
  const undo = () => {
    shown.set(undefined);
    current?.undo?.().then(() => toast("Undone."), toastFailure);
  };
  return (
    <div class="toasts" role="status">
      {current && (
        <div class="toast">
          <span>{inPlainWords(current.text)}</span>
          {current.undo && (
            <button type="button" onClick={undo}>
              Undo
            </button>
          )}
          <button type="button" aria-label="Dismiss" onClick={() => shown.set(undefined)}>
            <X />
          </button>
        </div>
      )}
    </div>
  );
}
