import type { ComponentChildren, InputHTMLAttributes } from "preact";
import { useId } from "preact/hooks";
import type { Parent } from "./basics";

export function Field({
  label,
  hint,
  children,
}: Parent & { label: string; hint?: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

type InputProps = InputHTMLAttributes<HTMLInputElement> & { onText?(text: string): void };

export function Input({ onText, ...rest }: InputProps) {
  return (
    <input autocomplete="off" onInput={(event) => onText?.(event.currentTarget.value)} {...rest} />
  );
}

export type Option = readonly [value: string, label: string];

interface Choosing {
  value: string;
  options: readonly Option[];
  onChoose(value: string): void;
}

export function Select({
  value,
  options,
  onChoose,
  id,
  label,
}: Choosing & { id?: string; label?: string }) {
  return (
    <select
      id={id}
      aria-label={label}
      value={value}
      onChange={(event) => onChoose(event.currentTarget.value)}
    >
      {options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

/** Shows a few choices side by side. They are radio buttons, so the arrow keys work. */
export function Segments({ label, value, options, onChoose }: Choosing & { label: string }) {
  const name = useId();
  return (
    <fieldset class="segments" aria-label={label}>
      {options.map(([option, text]) => (
        <label key={option}>
          <input
            type="radio"
            name={name}
            checked={option === value}
            onChange={() => onChoose(option)}
          />
          {text}
        </label>
      ))}
    </fieldset>
  );
}

interface Switching {
  on: boolean;
  onSwitch(on: boolean): void;
  id?: string;
  label?: string;
}

export function Switch({ on, onSwitch, id, label }: Switching) {
  return (
    <input
      id={id}
      class="switch"
      type="checkbox"
      role="switch"
      aria-label={label}
      aria-checked={on}
      checked={on}
      onChange={(event) => onSwitch(event.currentTarget.checked)}
    />
  );
}

interface ChoiceProps extends Switching {
  title: string;
  about: string;
  /** The choice is a radio button if it has a group, and a check box otherwise. */
  group?: string;
}

export function Choice({ title, about, group, on, onSwitch }: ChoiceProps) {
  return (
    <label class="choice">
      <input
        type={group ? "radio" : "checkbox"}
        name={group}
        checked={on}
        onChange={(event) => onSwitch(event.currentTarget.checked)}
      />
      <span>
        {title}
        <small>{about}</small>
      </span>
    </label>
  );
}

/** Returns an `onSubmit` handler that runs `work` without leaving the page. */
export function submitting(work: () => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    work();
  };
}
