import { Maximize, Minus, Plus } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../lib/format";
import { useLatest, useLoad } from "../lib/load";
import { useStore } from "../lib/store";
import { palette } from "../lib/theme";
import { Button, type Parent } from "../ui/basics";
import { Problem } from "../ui/states";
import type { Drawing, Handlers, Network } from "../widgets/network";

interface CanvasProps extends Handlers, Parent {
  drawing: Drawing;
  selected: string | null;
  hint: string;
}

async function library() {
  // Labels are measured only once, so the font must be loaded first.
  const [widget] = await Promise.all([import("../widgets/network"), document.fonts.ready]);
  return widget;
}

export function GraphCanvas(props: CanvasProps) {
  const { drawing, selected, hint, children } = props;
  const host = useRef<HTMLDivElement>(null);
  const [widget, latest, colours] = [useLoad(library), useLatest(props), useStore(palette)];
  const [network, setNetwork] = useState<Network>();
  useLayoutEffect(() => {
    if (!widget.data || !host.current) return;
    const made = widget.data.createNetwork(host.current, {
      onSelect: (id) => latest.current.onSelect(id),
      onExpand: (id) => latest.current.onExpand?.(id),
      onHover: (id) => latest.current.onHover?.(id),
    });
    setNetwork(made);
    return made.destroy;
  }, [widget.data]);
  useLayoutEffect(() => network?.paint(colours), [network, colours]);
  useLayoutEffect(() => network?.draw(drawing), [network, drawing]);
  useLayoutEffect(() => network?.select(selected), [network, drawing, selected]);
  return (
    <div class="canvas">
      <div
        class="network"
        ref={host}
        role="img"
        aria-busy={!network && !widget.error}
        aria-label={`Graph of ${count(drawing.nodes.length, "node")} and ${count(drawing.edges.length, "edge")}`}
      />
      <div class="overlay">
        <Problem error={widget.error} retry={widget.retry} />
        {children}
      </div>
      <div class="zoom">
        <small class="grow">{hint}</small>
        <Button icon={Plus} label="Zoom in" repeats onClick={() => network?.zoom(1.3)} />
        <Button icon={Minus} label="Zoom out" repeats onClick={() => network?.zoom(1 / 1.3)} />
        <Button icon={Maximize} label="Show all" onClick={() => network?.zoom()} />
      </div>
    </div>
  );
}
