import {
  AppWindow,
  BookOpen,
  Code,
  FileText,
  FolderGit2,
  Globe,
  type LucideIcon,
  Mail,
  MessagesSquare,
  Sheet,
  SquareTerminal,
  Tag,
  User,
  Users,
} from "lucide-preact";
import type { Listed } from "../../api/documents";
import { labelName } from "../../graph/labels";
import { length, sentence, when } from "../../lib/format";
import { documentLink, entityLink } from "../../lib/links";
import { Badge, joinDetails } from "../../ui/basics";

/** A document's icon is that of its kind of work, and an entity's is that of its label. */
const ICONS = new Map<unknown, LucideIcon>([
  ["coding", Code],
  ["terminal", SquareTerminal],
  ["chat", MessagesSquare],
  ["mail", Mail],
  ["meeting", Users],
  ["writing", FileText],
  ["spreadsheet", Sheet],
  ["reading", BookOpen],
  ["person", User],
  ["project", FolderGit2],
  ["file", FileText],
]);

function icon({ label, kind, url }: Listed): LucideIcon {
  if (label !== "document") return ICONS.get(label) ?? Tag;
  return ICONS.get(kind) ?? (url ? Globe : AppWindow);
}

export function pageOf({ id, label }: Listed): string {
  return label === "document" ? documentLink(id) : entityLink(id);
}

export function nameOf({ name, url, app }: Pick<Listed, "name" | "url" | "app">): string {
  return name || url || app || "Untitled";
}

/** Says what sort of thing a document or an entity is, and where it belongs. */
export function sortOf({ label, kind, app, project }: Listed): string {
  const isTranscript = label === "document" && kind === "meeting" && !app;
  const sort = label === "document" && kind ? sentence(kind) : labelName(label);
  return joinDetails(isTranscript ? "Transcript" : sort, app, project);
}

/** Lists documents or entities, each of which leads to its page. */
export function Rows({ rows, label }: { rows: Listed[]; label: string }) {
  return (
    <ul class="list shelf" aria-label={label}>
      {rows.map((row) => {
        const Icon = icon(row);
        return (
          <li key={row.id}>
            <a class="item" href={pageOf(row)} title={nameOf(row)}>
              <span class="emblem">
                <Icon />
              </span>
              <span class="grow">
                <strong class="clip">{nameOf(row)}</strong>
                <small class="clip">{joinDetails(sortOf(row), row.last && when(row.last))}</small>
              </span>
              {row.own === false && <Badge>Appears here</Badge>}
              {row.secs !== undefined && (
                <small>
                  {length(row.secs)}
                  {row.estimated && " (estimated)"}
                </small>
              )}
            </a>
          </li>
        );
      })}
    </ul>
  );
}
