// These components show one frame, either in the timeline or in the dialog that a citation opens.

import { ChevronLeft, ChevronRight, History } from "lucide-preact";
import { useState } from "preact/hooks";
import { get } from "../api/client";
import type { Frame } from "../api/schema";
import { appColour } from "../lib/colours";
import { dayKey, dayName, exactClock, length } from "../lib/format";
import { type Loaded, useLoad } from "../lib/load";
import { go, here, link, useRoute } from "../lib/router";
import { Button, Dot, joinDetails, LinkButton } from "./basics";
import { Dialog } from "./dialog";
import { Segments } from "./fields";
import { Highlighted } from "./highlight";
import { Await } from "./states";

export function useFrame(id: number): Loaded<Frame> {
  return useLoad((signal) => get("/frames/{id}", { id, include_image: true }, signal), id);
}

export function Screen({ frame, words = "" }: { frame: Frame; words?: string }) {
  const [view, setView] = useState("image");
  const { image, app, title, url, text } = frame;
  return (
    <figure class="screen">
      <figcaption>
        <Dot colour={appColour(app ?? "Unknown")} />
        <div>
          <strong class="clip" title={title ?? undefined}>
            {title || app || "Untitled window"}
          </strong>
          <small class="clip">{joinDetails(app, url)}</small>
        </div>
        {image && (
          <Segments
            label="Show"
            value={view}
            onChoose={setView}
            options={[
              ["image", "Screenshot"],
              ["text", "Text"],
            ]}
          />
        )}
      </figcaption>
      {image && view === "image" ? (
        <img
          src={`data:${image.media_type};base64,${image.base64}`}
          alt={`Screenshot of frame ${frame.id}`}
        />
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <pre tabIndex={0} class={text ? "" : "muted"}>
          <Highlighted text={text || "No text was read from this window."} words={words} />
        </pre>
      )}
    </figure>
  );
}

/** Shows a frame on top of any page whose address has `frame=`. */
export function FrameDialog() {
  const id = useRoute().params.get("frame");
  return id && /^\d{1,15}$/.test(id) ? <OpenFrame id={Number(id)} /> : null;
}

function OpenFrame({ id }: { id: number }) {
  const { path, params } = useRoute();
  const loaded = useFrame(id);
  const step = (to: number | null) => () => go(here({ frame: to }), "replace");
  return (
    <Dialog title={`Frame ${id}`} wide onClose={step(null)}>
      <Await value={loaded} keep lines={8}>
        {(frame) => (
          <div class="stack">
            <Screen frame={frame} words={path.at(-1) === "search" ? (params.get("q") ?? "") : ""} />
            <footer>
              <span class="muted grow">
                {joinDetails(
                  `${dayName(frame.time)}, ${exactClock(frame.time)}`,
                  !!frame.secs && length(frame.secs),
                )}
              </span>
              <Button
                icon={ChevronLeft}
                label="Previous frame"
                repeats
                disabled={frame.previous === null}
                onClick={step(frame.previous)}
              />
              <Button
                icon={ChevronRight}
                label="Next frame"
                repeats
                disabled={frame.next === null}
                onClick={step(frame.next)}
              />
              <LinkButton
                icon={History}
                href={link("/contexts/all/timeline", { day: dayKey(frame.time), at: frame.id })}
              >
                Show in timeline
              </LinkButton>
            </footer>
          </div>
        )}
      </Await>
    </Dialog>
  );
}
