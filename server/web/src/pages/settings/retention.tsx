import { get } from "../../api/client";
import type { RetentionPreview } from "../../api/schema";
import { count, when } from "../../lib/format";
import type { Values } from "../../lib/settings";
import { FormDialog } from "../../ui/dialog";
import { Notice } from "../../ui/states";

const LIMITS = ["screenshot_retention_days", "text_retention_days", "disk_cap_gb"];

/** Returns what saving these changes would delete, if anything. */
export async function previewRetention(changes: Values): Promise<RetentionPreview | undefined> {
  const limits = Object.entries(changes).filter(([key]) => LIMITS.includes(key));
  if (limits.length === 0) return undefined;
  // An empty field would restore a default, which may be shorter than the saved limit.
  if (limits.some(([, value]) => value === null))
    throw new Error("Each limit of time and size needs a number. 0 sets no limit.");
  const params = Object.fromEntries(limits.map(([key, value]) => [key, Number(value)]));
  const preview = await get("/retention", params);
  return preview.empty ? undefined : preview;
}

interface RetentionProps {
  expiring: RetentionPreview;
  onConfirm(): Promise<void>;
  onClose(): void;
}

export function RetentionDialog({ expiring, onConfirm, onClose }: RetentionProps) {
  const { screenshots, last_screenshot, frames, events, utterances, last_text } = expiring;
  const texts = [
    frames > 0 && count(frames, "frame"),
    events > 0 && count(events, "event"),
    utterances > 0 && count(utterances, "line of speech", "lines of speech"),
  ];
  return (
    <FormDialog
      title="These limits delete history"
      verb="Save and delete"
      danger
      onClose={onClose}
      onSubmit={onConfirm}
    >
      {last_screenshot && (
        <p>
          This deletes {count(screenshots, "screenshot")}, up to {when(last_screenshot)}.
        </p>
      )}
      {last_text && (
        <p>
          This deletes the text of {expiring.estimated && "about "}
          {texts.filter(Boolean).join(", ")}, up to {when(last_text)}. The graph and each day's
          totals stay.
        </p>
      )}
      <Notice tone="warn">
        It happens within a minute while recording, or at the next import, and cannot be undone.
      </Notice>
    </FormDialog>
  );
}
