// These components take the place of content that is loading, has failed or is empty.
import { CircleAlert, Info, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Loaded } from "../lib/load";
import { inPlainWords } from "../lib/wording";
import { Button, type Parent } from "./basics";

export function Loading({ lines = 3 }: { lines?: number }) {
  return (
    <div class="loading" role="status" aria-label="Loading" aria-busy="true">
      {Array.from({ length: lines }, (_, line) => (
        <span key={line} />
      ))}
    </div>
  );
}

/** Shows a message from the server, in the words of the UI. */
export function Message({ text }: { text: string }) {
  return <WithCode text={inPlainWords(text)} />;
}

/** Formats the text between backticks as code. */
export function WithCode({ text }: { text: string }) {
  return (
    <>{text.split("`").map((part, index) => (index % 2 ? <code key={part}>{part}</code> : part))}</>
  );
}

const ICONS = { info: Info, warn: TriangleAlert, bad: CircleAlert };

interface NoticeProps extends Parent {
  tone?: keyof typeof ICONS;
  action?: ComponentChildren;
}

export function Notice({ tone = "info", action, children }: NoticeProps) {
  const Icon = ICONS[tone];
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Problem({ error, retry }: { error?: Error; retry?: () => void }) {
  if (!error) return null;
  return (
    <Notice tone="bad" action={retry && <Button onClick={retry}>Try again</Button>}>
      <WithCode
        text={error.message.replace(
          /^[a-z]+ /,
          (word) => word.charAt(0).toUpperCase() + word.slice(1),
        )}
      />
    </Notice>
  );
}

interface AwaitProps<T> {
  value: Loaded<T>;
  /** If this is true, the previous data stays visible while the next is loading. */
  keep?: boolean;
  lines?: number;
  children(data: T): ComponentChildren;
}

export function Await<T>({ value, keep, lines, children }: AwaitProps<T>) {
  if (value.error) return <Problem error={value.error} retry={value.retry} />;
  if (value.data === undefined || (value.stale && !keep)) return <Loading lines={lines} />;
  return <>{children(value.data)}</>;
}

interface EmptyProps extends Parent {
  icon: LucideIcon;
  title: string;
  actions?: ComponentChildren;
}

export function Empty({ icon: Icon, title, actions, children }: EmptyProps) {
  return (
    <div class="empty">
      <span class="emblem">
        <Icon />
      </span>
      <strong>{title}</strong>
      {children && <p class="muted">{children}</p>}
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}
