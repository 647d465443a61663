// A graph that can be dragged, zoomed and clicked, by Cytoscape.
import cytoscape from "cytoscape";
import fcose from "cytoscape-fcose";
import type { Ink } from "../lib/theme";
import { spread } from "./spread";

cytoscape.use(fcose);

export interface Drawing {
  nodes: { id: string; name: string; colour: string; size: number }[];
  edges: { source: string; target: string; name: string; directed: boolean; width: number }[];
}

export interface Handlers {
  onSelect(id: string | null): void;
  onExpand?(id: string): void;
}

export interface Network {
  draw(drawing: Drawing): void;
  select(id: string | null): void;
  paint(ink: Ink): void;
  /** Zooms by a factor, or with none shows everything. */
  zoom(factor?: number): void;
  destroy(): void;
}

const MARGIN = 20;
const LABEL_WIDTH = 120;

function styles(ink: Ink, font: string): cytoscape.StylesheetJson {
  const backed = {
    "font-family": font,
    "text-background-color": ink.surface,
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
        "border-color": ink.surface,
        color: ink.text,
        "font-size": 12,
        "text-valign": "bottom",
        "text-margin-y": 3,
        "text-wrap": "ellipsis",
        "text-max-width": `${LABEL_WIDTH}px`,
        "text-events": "yes",
        "overlay-opacity": 0,
      },
    },
    {
      selector: "edge",
      style: {
        ...backed,
        width: "data(width)",
        "line-color": ink.line,
        "target-arrow-color": ink.line,
        "curve-style": "bezier",
        "arrow-scale": 0.8,
        color: ink.muted,
        "font-size": 10,
        "text-rotation": "autorotate",
        events: "no",
      },
    },
    { selector: "edge[?directed]", style: { "target-arrow-shape": "triangle" } },
    { selector: "edge.named", style: { label: "data(name)" } },
    {
      selector: "edge.near",
      style: { "line-color": ink.accent, "target-arrow-color": ink.accent },
    },
    {
      selector: "node.chosen",
      style: { "outline-width": 3, "outline-color": ink.accent, "font-weight": 600 },
    },
    { selector: ".far", style: { opacity: 0.3 } },
  ];
}

export function createNetwork(container: HTMLElement, handlers: Handlers): Network {
  const cy = cytoscape({ container, minZoom: 0.2, maxZoom: 3, autounselectify: true });
  cy.on("tap", ({ target }) => handlers.onSelect(target === cy ? null : target.data("key")));
  cy.on("dbltap", "node", ({ target }) => handlers.onExpand?.(target.data("key")));
  cy.on("mouseover mouseout", "node", ({ type }) => {
    container.style.cursor = type === "mouseover" ? "pointer" : "";
  });

  function fit(): void {
    cy.fit(undefined, MARGIN);
    if (cy.zoom() > 1) cy.zoom(1).center();
  }
  cy.on("resize", fit);

  function arrange(): void {
    const options = {
      name: "fcose",
      animate: false,
      fit: false,
      quality: "proof",
      randomize: false,
    };
    cy.layout({
      ...options,
      idealEdgeLength: 110,
      nodeRepulsion: 9000,
      numIter: 600,
    } as cytoscape.LayoutOptions).run();
    const boxes = cy.nodes().map((node) => {
      const { w, h } = node.boundingBox();
      return { node, ...node.position(), width: w, height: h };
    });
    // A few nodes keep together rather than go to the corners.
    const share = Math.min(1, Math.sqrt(boxes.length / 24));
    spread(boxes, (cy.width() - 2 * MARGIN) * share, (cy.height() - 2 * MARGIN) * share);
    for (const { node, x, y, height } of boxes) {
      node.position({ x, y: y - (height - node.outerHeight()) / 2 });
    }
    fit();
  }

  let drawn = "";
  return {
    draw({ nodes, edges }) {
      const before = new Map(cy.nodes().map((node) => [node.data("key"), { ...node.position() }]));
      // A new node starts on a spiral, so that one graph is always laid out alike.
      const spiral = (index: number) => ({
        x: cy.width() / 2 + 50 * Math.sqrt(index) * Math.cos(index * 2.4),
        y: cy.height() / 2 + 50 * Math.sqrt(index) * Math.sin(index * 2.4),
      });
      const ids = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
      cy.elements().remove();
      cy.add(
        nodes.map((node, index) => ({
          data: { ...node, key: node.id, id: ids.get(node.id) },
          position: before.get(node.id) ?? spiral(index),
        })),
      );
      cy.add(
        edges.map((edge, index) => ({
          data: {
            ...edge,
            id: `e${index}`,
            source: ids.get(edge.source),
            target: ids.get(edge.target),
          },
        })),
      );
      const members = JSON.stringify([...ids.keys()].sort());
      if (members !== drawn && nodes.length > 0) arrange();
      drawn = members;
    },
    select(id) {
      const chosen = cy.nodes().filter((node) => node.data("key") === id);
      cy.elements().removeClass("chosen near far named");
      if (chosen.empty()) return void cy.edges().toggleClass("named", cy.edges().length <= 20);
      chosen
        .addClass("chosen")
        .connectedEdges()
        .addClass("near")
        .filter("[?directed]")
        .addClass("named");
      cy.elements().not(chosen.closedNeighborhood()).addClass("far");
    },
    paint: (ink) => void cy.style(styles(ink, "Inter, system-ui, sans-serif")),
    zoom(factor) {
      const renderedPosition = { x: cy.width() / 2, y: cy.height() / 2 };
      if (factor) cy.zoom({ level: cy.zoom() * factor, renderedPosition });
      else fit();
    },
    destroy: () => cy.destroy(),
  };
}
