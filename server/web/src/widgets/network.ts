// This file uses Cytoscape to draw a graph that can be dragged, zoomed and clicked.
import cytoscape from "cytoscape";
import type { Palette } from "../lib/theme";
import { CAPTION_STYLES, CAPTION_WIDTH, FONT_SIZE, placeCaptions } from "./captions";
import { layOut } from "./layout";

export interface Drawing {
  nodes: { id: string; name: string; colour: string; size: number }[];
  edges: {
    source: string;
    target: string;
    name: string;
    directed: boolean;
    width: number;
    /** A spare edge is drawn but does not affect the layout. */
    spare?: boolean;
  }[];
}

export interface Handlers {
  onSelect(id: string | null): void;
  onExpand?(id: string): void;
  onHover?(id: string | null): void;
}

export interface Network {
  draw(drawing: Drawing): void;
  select(id: string | null): void;
  paint(palette: Palette): void;
  /** Zooms by a factor, or fits the whole graph if no factor is given. */
  zoom(factor?: number): void;
  destroy(): void;
}

const MARGIN = 20;
/** Once a graph has more than `MANY_NODES`, they and their captions cover at most this share of it. */
const DENSEST = 0.38;
const MANY_NODES = 40;
/** With more edges than this, they are drawn faintly so that the nodes stand out. */
const MANY_EDGES = 120;

function styles(palette: Palette, font: string): cytoscape.StylesheetJson {
  const backed = {
    "font-family": font,
    "text-background-color": palette.surface,
    "text-background-opacity": 0.85,
    "text-background-padding": "1px",
    "min-zoomed-font-size": 6,
  };
  return [
    {
      selector: "node",
      style: {
        ...backed,
        label: "data(name)",
        width: "data(size)",
        height: "data(size)",
        "background-color": "data(colour)",
        "border-width": 2,
        "border-color": palette.surface,
        color: palette.text,
        "font-size": FONT_SIZE,
        "text-valign": "bottom",
        "text-margin-y": 3,
        "text-wrap": "ellipsis",
        "text-max-width": `${CAPTION_WIDTH}px`,
        "text-events": "yes",
        "overlay-opacity": 0,
      },
    },
    {
      selector: "edge",
      style: {
        ...backed,
        width: "data(width)",
        "line-color": palette.line,
        "target-arrow-color": palette.line,
        "curve-style": "bezier",
        "arrow-scale": 0.8,
        color: palette.muted,
        "font-size": 10,
        "text-rotation": "autorotate",
        events: "no",
      },
    },
    { selector: "edge[?directed]", style: { "target-arrow-shape": "triangle" } },
    { selector: "edge.faint", style: { "line-opacity": 0.55, "arrow-scale": 0.6 } },
    { selector: "edge.named", style: { label: "data(name)" } },
    {
      selector: "edge.near",
      style: {
        "line-opacity": 1,
        "line-color": palette.accent,
        "target-arrow-color": palette.accent,
      },
    },
    {
      selector: "node.chosen",
      style: { "outline-width": 3, "outline-color": palette.accent, "font-weight": 600 },
    },
    ...CAPTION_STYLES,
    { selector: ".far", style: { opacity: 0.35 } },
  ];
}

export function createNetwork(container: HTMLElement, handlers: Handlers): Network {
  const cy = cytoscape({ container, minZoom: 0.2, maxZoom: 3, autounselectify: true });
  cy.on("tap", ({ target }) => handlers.onSelect(target === cy ? null : target.data("key")));
  cy.on("dbltap", "node", ({ target }) => handlers.onExpand?.(target.data("key")));
  cy.on("mouseover mouseout", "node", ({ type, target }) => {
    container.style.cursor = type === "mouseover" ? "pointer" : "";
    handlers.onHover?.(type === "mouseover" ? target.data("key") : null);
  });
  let frame = 0;
  cy.on("zoom", () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => cy.destroyed() || placeCaptions(cy));
  });

  function fit(): void {
    // Captions change with the zoom, so the graph is measured with those of full size.
    placeCaptions(cy.zoom(1));
    cy.fit(undefined, MARGIN);
    if (cy.zoom() > 1) cy.zoom(1).center();
    placeCaptions(cy);
  }
  cy.on("resize", fit);

  function arrange(links: [number, number][]): void {
    const boxes = cy.nodes().map((node) => {
      const { w, h } = node.boundingBox();
      return { node, x: Number.NaN, y: Number.NaN, width: w, height: h };
    });
    // A small graph uses only part of the area, so that its nodes do not end up in the corners.
    const share = Math.min(1, Math.sqrt(boxes.length / 10));
    const room = (size: number) => Math.max(1, size - 2 * MARGIN) * share;
    const [width, height] = [room(cy.width()), room(cy.height())];
    // A graph that would be too dense is laid out on a larger area of the same shape.
    const covered = boxes.reduce((sum, box) => sum + box.width * box.height, 0);
    const wanted = boxes.length > MANY_NODES ? covered / DENSEST : 0;
    const scale = Math.max(1, Math.sqrt(wanted / (width * height)));
    layOut(boxes, links, width * scale, height * scale);
    cy.batch(() => {
      for (const { node, x, y, height } of boxes) {
        node.position({ x, y: y - (height - node.outerHeight()) / 2 });
      }
    });
    fit();
  }

  let drawn = "";
  return {
    draw({ nodes, edges }) {
      const before = new Map(cy.nodes().map((node) => [node.data("key"), { ...node.position() }]));
      const indexes = new Map(nodes.map(({ id }, index) => [id, index]));
      const index = (id: string) => indexes.get(id) ?? 0;
      cy.elements().remove();
      // Cytoscape's ids share one namespace and are used in selectors, so plain numbers are used
      // instead of entity ids.
      cy.add(
        nodes.map((node) => ({
          data: { ...node, key: node.id, id: `n${index(node.id)}` },
          position: before.get(node.id),
        })),
      );
      for (const node of cy.nodes()) node.data("captionWidth", node.boundingBox().w);
      const members = JSON.stringify([...indexes.keys()].sort());
      if (members !== drawn) {
        arrange(
          edges
            .filter(({ spare }) => !spare)
            .map(({ source, target }) => [index(source), index(target)]),
        );
      }
      drawn = members;
      cy.add(
        edges.map((edge, number) => ({
          classes: edges.length > MANY_EDGES ? "faint" : "",
          data: {
            ...edge,
            id: `e${number}`,
            source: `n${index(edge.source)}`,
            target: `n${index(edge.target)}`,
          },
        })),
      );
    },
    select(id) {
      const chosen = cy.nodes().filter((node) => node.data("key") === id);
      cy.elements().removeClass("chosen near far named");
      if (chosen.empty()) {
        cy.edges("[?directed]").toggleClass("named", cy.edges().length <= 15 && cy.width() > 500);
      } else {
        const near = chosen.addClass("chosen").connectedEdges().addClass("near");
        near.filter("[?directed]").toggleClass("named", chosen.degree() <= 8);
        cy.elements().not(chosen.closedNeighborhood()).addClass("far");
      }
      placeCaptions(cy);
    },
    paint: (palette) => void cy.style(styles(palette, "Inter, system-ui, sans-serif")),
    zoom(factor) {
      const renderedPosition = { x: cy.width() / 2, y: cy.height() / 2 };
      if (factor) cy.zoom({ level: cy.zoom() * factor, renderedPosition });
      else fit();
    },
    destroy: () => cy.destroy(),
  };
}
