// An entity's page shows its documents and its evidence. A person's also shows what they said.
import { Waypoints } from "lucide-preact";
import { documentsOf, PAGE, personPassages, type Subject, speakers } from "../../api/documents";
import { evidence } from "../../api/graph";
import { phrases } from "../../graph/labels";
import { EVIDENCE_NAMES, Quotes } from "../../graph/quotes";
import { when } from "../../lib/format";
import { link } from "../../lib/router";
import { LinkButton } from "../../ui/basics";
import { DocumentName, Lines, linesOf, Speaker } from "./lines";
import { Pages } from "./paging";
import { Rows } from "./rows";
import { SubjectPage, type View } from "./subject";

export function EntityPage() {
  return (
    <SubjectPage
      noun="entity"
      views={views}
      actions={({ id }) => (
        <LinkButton icon={Waypoints} href={link("/contexts/all/graph", { node: id })}>
          Show in graph
        </LinkButton>
      )}
    />
  );
}

function views(entity: Subject): View[] {
  const ofAny = [
    { key: "documents", title: "Documents", content: <Documents entity={entity} /> },
    { key: "evidence", title: "Evidence", content: <Evidence entity={entity} /> },
  ];
  if (entity.label !== "person") return ofAny;
  return [
    { key: "said", title: "Said and wrote", content: <Words person={entity} said /> },
    { key: "mentions", title: "Mentioned", content: <Words person={entity} said={false} /> },
    ...ofAny,
  ];
}

function namesOf({ name, former_names }: Subject): string[] {
  return [name, ...former_names];
}

function Documents({ entity }: { entity: Subject }) {
  return (
    <Pages
      read={(offset, signal) => documentsOf(entity.id, offset, signal)}
      empty="No stored document shows it."
    >
      {({ rows }) => <Rows rows={rows} label="Documents" />}
    </Pages>
  );
}

function Evidence({ entity }: { entity: Subject }) {
  return (
    <Pages
      read={(offset, signal) => evidence({ id: entity.id, offset, limit: PAGE }, signal)}
      empty="Nothing that shows it is still stored."
    >
      {({ rows }) => (
        <div class="shelf">
          <Quotes quotes={rows} names={namesOf(entity)} />
        </div>
      )}
    </Pages>
  );
}

/** Lists what a person said and wrote, or else the lines in which others named them. */
function Words({ person, said }: { person: Subject; said: boolean }) {
  async function read(offset: number, signal: AbortSignal) {
    const page = await personPassages(person.id, said, offset, signal);
    return { ...page, people: await speakers(said ? [] : page.rows, signal) };
  }
  return (
    <Pages
      read={read}
      empty={
        said
          ? "No stored message or speech is known to be theirs. The other views show where they appeared."
          : "No other stored text names them."
      }
    >
      {({ rows, people }) => (
        <ol class="sightings">
          {rows.map(({ type, id, time, speaker, text, line, document }, at) => (
            <li key={at}>
              <header>
                {speaker && !said && <Speaker label={speaker} person={people.get(speaker)} />}
                <small>{when(time)}</small>
                {document ? (
                  <DocumentName document={document} />
                ) : (
                  <small>{EVIDENCE_NAMES[type]}</small>
                )}
              </header>
              <Lines
                lines={linesOf(line ?? text, type, id)}
                words={said ? "" : phrases(namesOf(person))}
              />
            </li>
          ))}
        </ol>
      )}
    </Pages>
  );
}
