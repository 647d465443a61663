// A document's page shows its text as it was last seen, in reading order.
import { type Named, type Passage, passages, type Subject, speakers } from "../../api/documents";
import { when } from "../../lib/format";
import { Lines, linesOf, Speaker } from "./lines";
import { Pages } from "./paging";
import { SubjectPage } from "./subject";

export function DocumentPage() {
  return (
    <SubjectPage
      noun="document"
      views={(document) => [{ key: "text", title: "Text", content: <Text document={document} /> }]}
    />
  );
}

function Text({ document }: { document: Subject }) {
  const isCode = ["coding", "terminal", "spreadsheet"].includes(document.kind ?? "");
  async function read(offset: number, signal: AbortSignal) {
    const page = await passages(document.id, offset, signal);
    return { ...page, people: await speakers(page.rows, signal) };
  }
  return (
    <Pages
      read={read}
      empty="No text of it is stored. It showed none, or it came from a browser's history, which holds no text."
    >
      {({ rows, people }) => (
        <>
          <ol class="passages">
            {rows.map((passage, at) => (
              <PassageEntry
                key={at}
                passage={passage}
                previous={rows[at - 1]}
                person={people.get(passage.speaker ?? "")}
                look={isCode ? "mono" : ""}
              />
            ))}
          </ol>
          <small>
            This is the text that was in view, as it was last seen. Click a line to see where.
            {rows.some(({ ocr }) => ocr) && " OCR read it, and may have misread some."}
          </small>
        </>
      )}
    </Pages>
  );
}

interface PassageProps {
  passage: Passage;
  previous?: Passage;
  person?: Named;
  look: string;
}

function PassageEntry({ passage, previous, person, look }: PassageProps) {
  const { text, speaker, time, frame, utterance, pinned } = passage;
  const isNewTime = !previous || when(previous.time) !== when(time);
  const lines = utterance ? linesOf(text, "utterance", utterance) : linesOf(text, "frame", frame);
  return (
    <li class={look && "close"}>
      {pinned && !previous?.pinned && <h2 class="eyebrow">Beside the text</h2>}
      {(speaker || isNewTime) && (
        <header>
          {speaker && <Speaker label={speaker} person={person} />}
          {isNewTime && <small>{utterance ? when(time) : `First seen: ${when(time)}`}</small>}
        </header>
      )}
      <Lines lines={lines} look={pinned ? `${look} muted` : look} />
    </li>
  );
}
