import { FileText, Folder, User } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Name } from "../../api/search";
import { count, dayName } from "../../lib/format";
import { documentLink, entityLink } from "../../lib/links";
import { joinDetails } from "../../ui/basics";
import { Highlighted } from "../../ui/highlight";

const GROUPS = [
  { label: "person", title: "People", Icon: User, link: entityLink },
  { label: "project", title: "Projects", Icon: Folder, link: entityLink },
  { label: "document", title: "Documents", Icon: FileText, link: documentLink },
] as const;

/** A group shows this many names until the user asks for more. */
const FEW = 3;

/** Offers the people, projects and documents whose names match a search. */
export function Names({ names, words }: { names: Name[]; words: string }) {
  if (names.length === 0) return null;
  return (
    <div class="stack snug">
      {GROUPS.map((group) => {
        const own = names.filter(({ label }) => label === group.label);
        return own.length > 0 && <Group key={group.label} {...group} names={own} words={words} />;
      })}
    </div>
  );
}

type GroupProps = (typeof GROUPS)[number] & { names: Name[]; words: string };

function Group({ title, Icon, link, names, words }: GroupProps) {
  const [isOpen, setOpen] = useState(false);
  const shown = isOpen ? names : names.slice(0, FEW);
  const isCut = (names[0]?.total ?? 0) > names.length;
  return (
    <nav class="names" aria-label={title}>
      <small>{title}</small>
      <div class="row tight">
        {shown.map(({ id, name, app, last_seen }) => (
          <a
            key={id}
            class="chip"
            href={link(id)}
            title={joinDetails(name, app, dayName(last_seen))}
          >
            <Icon />
            <span class="clip">
              <Highlighted text={name || "Untitled"} words={words} />
            </span>
          </a>
        ))}
        {shown.length < names.length ? (
          <button type="button" class="chip" onClick={() => setOpen(true)}>
            {isCut ? "More" : `${count(names.length - FEW)} more`}
          </button>
        ) : (
          isCut && <small>More match than these. Add a word to reach them.</small>
        )}
      </div>
    </nav>
  );
}
