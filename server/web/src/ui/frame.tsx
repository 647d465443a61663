// These components show one frame, either in the timeline or in the viewer.
import { useMemo, useState } from "preact/hooks";
import { get } from "../api/client";
import type { Frame } from "../api/schema";
import { appColour } from "../lib/colours";
import { type Loaded, useLoad } from "../lib/load";
import { locate } from "../lib/locate";
import { Dot, joinDetails } from "./basics";
import { Segments } from "./fields";
import { Highlighted, splitAtWords, useScrollToMark } from "./highlight";

export function useFrame(id: number): Loaded<Frame> {
  return useLoad((signal) => get("/frames/{id}", { id, include_image: true }, signal), id);
}

interface ScreenProps {
  frame: Frame;
  /** The words of a search are marked. */
  words?: string;
  /** The text opens at the place that this was quoted from. */
  line?: string;
}

export function Screen({ frame, words = "", line = "" }: ScreenProps) {
  const { image, app, title, url } = frame;
  const text = frame.text ?? "";
  const quoted = useMemo(() => locate(text, line), [text, line]);
  const [chosen, choose] = useState<string>();
  // A place can be marked only in the text.
  const view = chosen ?? (quoted || splitAtWords(text, words).length > 1 ? "text" : "image");
  const box = useScrollToMark<HTMLPreElement>([frame.id, line, view]);
  const isLost = line !== "" && !quoted && !locate(joinDetails(title, url), line);
  return (
    <figure class="screen">
      <figcaption>
        <Dot colour={appColour(app ?? "Unknown")} />
        <div>
          <strong class="clip" title={title ?? undefined}>
            {title || app || "Untitled window"}
          </strong>
          <small class="clip" title={url ?? undefined}>
            {joinDetails(app, url)}
          </small>
        </div>
        {image && (
          <Segments
            label="Show"
            value={view}
            onChoose={choose}
            options={[
              ["image", "Screenshot"],
              ["text", "Text"],
            ]}
          />
        )}
      </figcaption>
      {isLost && <small class="lost">The quoted words are not in this frame’s text.</small>}
      {image && view === "image" ? (
        <img
          src={`data:${image.media_type};base64,${image.base64}`}
          alt={`Screenshot of frame ${frame.id}`}
        />
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <pre ref={box} tabIndex={0} class={text ? "" : "muted"}>
          {text ? (
            <Highlighted text={text} words={words} quoted={quoted} />
          ) : frame.estimated ? (
            "A browser’s history holds no text of the page."
          ) : (
            "No text was read from this window."
          )}
        </pre>
      )}
    </figure>
  );
}
