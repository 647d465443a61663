import { X } from "lucide-preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../lib/load";
import { Button, type Parent } from "./basics";
import { submitting } from "./fields";
import { Problem } from "./states";

interface DialogProps extends Parent {
  title: string;
  wide?: boolean;
  onClose(): void;
}

/**
 * Shows a dialog for as long as it is rendered. The browser keeps the focus inside it and restores
 * the focus afterwards.
 */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const [element, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input:not([type=radio]), textarea")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={element}
      class={wide ? "wide" : ""}
      aria-labelledby={id}
      onCancel={submitting(onClose)}
    >
      <header>
        <h2 id={id}>{title}</h2>
        <Button icon={X} tone="quiet" label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  /** This is the label of the main button. */
  verb: string;
  danger?: boolean;
  ready?: boolean;
  /**
   * If this fails, the dialog shows the error. Otherwise the dialog closes, unless the result is
   * `false`.
   */
  onSubmit(): Promise<unknown>;
}

export function FormDialog({
  verb,
  danger,
  ready = true,
  onSubmit,
  children,
  ...rest
}: FormDialogProps) {
  const action = useAction();
  const submit = () => action.run(async () => (await onSubmit()) === false || rest.onClose());
  return (
    <Dialog {...rest}>
      <form class="stack" onSubmit={submitting(submit)}>
        {children}
        <Problem error={action.error} />
        <footer>
          <Button onClick={rest.onClose}>Cancel</Button>
          <Button
            type="submit"
            tone={danger ? "danger" : "primary"}
            busy={action.busy}
            disabled={!ready}
          >
            {verb}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
