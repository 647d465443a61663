import { AppWindow, Clipboard, Globe, MessageSquareQuote, StickyNote, Zap } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { eventName } from "../../api/evidence";
import { type Hit, thumbnail } from "../../api/search";
import { appColour } from "../../lib/colours";
import { count, when } from "../../lib/format";
import { evidenceLink } from "../../lib/links";
import { useLoad } from "../../lib/load";
import { here } from "../../lib/router";
import { Badge, Dot, joinDetails } from "../../ui/basics";
import { Highlighted } from "../../ui/highlight";

function describe({ type, title, app, url }: Hit) {
  switch (type) {
    case "frame":
      return { Icon: url ? Globe : AppWindow, heading: title || app || "Untitled window" };
    case "utterance":
      return { Icon: MessageSquareQuote, heading: title ? `Said in ${title}` : "Speech" };
    case "event":
      return { Icon: title === "clipboard" ? Clipboard : Zap, heading: eventName(title) };
    case "memory":
      return { Icon: StickyNote, heading: "Memory" };
  }
}

export function Result({ hit, words: typed }: { hit: Hit; words: string }) {
  const { type, id, snippet, app } = hit;
  const { Icon, heading } = describe(hit);
  const words = [typed, ...hit.forms.map((form) => `"${form}"`)].join(" ");
  return (
    <li>
      <a class="item" href={evidenceLink(type, id, snippet)}>
        <span class="thumbnail">
          <Icon />
          {hit.picture !== null && <Picture key={hit.picture} id={hit.picture} />}
        </span>
        <span class="grow">
          <span class="row">
            <strong class="clip">
              <Highlighted text={heading} words={words} />
            </strong>
            {hit.by_meaning && <Badge>Close in meaning</Badge>}
            {!hit.by_meaning && hit.missing.length > 0 && (
              <Badge tone="warn">Partial match, without {hit.missing.join(" ")}</Badge>
            )}
          </span>
          {snippet && snippet !== hit.url && (
            <span>
              <Highlighted text={snippet} words={words} />
            </span>
          )}
          <small class="line">
            {app && <Dot colour={appColour(app)} />}
            <span class="clip">
              {joinDetails(app, hit.speaker, when(hit.time))}
              {hit.url && <Highlighted text={` · ${hit.url}`} words={words} />}
            </span>
          </small>
        </span>
      </a>
      {hit.copies > 1 && (
        <a class="similar" href={here({ like: `${type}:${id}`, offset: null })}>
          {count(hit.copies - 1)} more like it
        </a>
      )}
    </li>
  );
}

/** Loads a frame's thumbnail once it is nearly in view. Until then, the icon beneath shows. */
function Picture({ id }: { id: number }) {
  const place = useRef<HTMLSpanElement>(null);
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setNear(true),
      { rootMargin: "100px" },
    );
    if (place.current) observer.observe(place.current);
    return () => observer.disconnect();
  }, []);
  const { data } = useLoad(async (signal) => (isNear ? thumbnail(id, signal) : null), isNear);
  return <span ref={place}>{data && <img src={data} alt="" />}</span>;
}
