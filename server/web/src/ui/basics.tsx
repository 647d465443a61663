import { Check, Copy, type LucideIcon } from "lucide-preact";
import type { ButtonHTMLAttributes, ComponentChildren } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import { copy } from "../lib/files";
import { toastFailure } from "./toast";

export interface Parent {
  children?: ComponentChildren;
}

interface ButtonStyle extends Parent {
  icon?: LucideIcon;
  tone?: "primary" | "danger" | "quiet";
}

interface ButtonProps
  extends ButtonStyle,
    Omit<ButtonHTMLAttributes<HTMLButtonElement>, "children"> {
  busy?: boolean;
  /** A button that shows only an icon needs this as its accessible name. */
  label?: string;
  /** Each of several quick presses counts, as it should for a step or a zoom. */
  repeats?: boolean;
}

export function Button({ icon: Icon, tone, busy, label, repeats, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      class={`button ${tone ?? ""} ${children ? "" : "square"}`}
      aria-label={label}
      title={label}
      aria-busy={busy}
      data-repeats={repeats}
      {...rest}
    >
      {busy ? <span class="spinner" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function LinkButton({ icon: Icon, tone, href, children }: ButtonStyle & { href: string }) {
  return (
    <a class={`button ${tone ?? ""}`} href={href}>
      {Icon && <Icon />}
      {children}
    </a>
  );
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  const done = () => {
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return (
    <Button
      icon={copied ? Check : Copy}
      aria-live="polite"
      onClick={() => copy(text).then(done, toastFailure)}
    >
      {copied ? "Copied" : label}
    </Button>
  );
}

export function Snippet({ text }: { text: string }) {
  return (
    <div class="snippet">
      <pre>{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}

interface Titled extends Parent {
  title: string;
  about?: ComponentChildren;
  actions?: ComponentChildren;
}

export function PageHeader({ title, about, actions, children }: Titled) {
  useEffect(() => {
    document.title = `${title} · Chronicle`;
  }, [title]);
  return (
    <header class="page-header">
      <div>
        {children}
        <h1>{title}</h1>
        {about && <p class="muted">{about}</p>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </header>
  );
}

export function Card({ title, about, actions, children }: Titled) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header>
        <div>
          <h2 id={id}>{title}</h2>
          {about && <p class="muted">{about}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

export function Dot({ colour }: { colour: string }) {
  return <span class="dot" style={{ background: colour }} />;
}

export function Badge({ tone, children }: Parent & { tone?: "good" | "warn" | "bad" | "accent" }) {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

/** Joins the parts that are not empty, with dots between them. */
export function joinDetails(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
