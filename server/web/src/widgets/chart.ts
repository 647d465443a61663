// This file draws stacked bars with Chart.js.
import { BarController, BarElement, CategoryScale, Chart, LinearScale, Tooltip } from "chart.js";
import { length } from "../lib/format";
import type { Palette } from "../lib/theme";

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Tooltip);

export interface Bars {
  /** Each bar has a label, which is a list of lines. */
  labels: string[][];
  series: { name: string; colour: string; secs: number[] }[];
  chosen: number;
  palette: Palette;
  onChoose(bar: number): void;
}

/** Draws the time spent as bars, and returns a function that removes the chart. */
export function drawBars(canvas: HTMLCanvasElement, bars: Bars): () => void {
  const { labels, series, chosen, palette } = bars;
  const total = (bar: number) => series.reduce((sum, { secs }) => sum + (secs[bar] ?? 0), 0);
  const tallest = Math.max(...labels.map((_, bar) => total(bar)));
  const stepSize = [60, 300, 900, 1800, 3600, 7200, 14400].find((step) => tallest <= step * 5);
  Chart.defaults.font.family = getComputedStyle(canvas).fontFamily;
  const chart = new Chart(canvas, {
    type: "bar",
    data: {
      labels,
      datasets: series.map(({ name, colour, secs }) => ({
        label: name,
        data: secs,
        backgroundColor: colour,
        borderColor: palette.surface,
        borderWidth: { top: 1 },
        borderRadius: 3,
        maxBarThickness: 40,
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      onClick: (_, [element]) => element && bars.onChoose(element.index),
      scales: {
        x: {
          stacked: true,
          grid: { display: false },
          border: { color: palette.line },
          ticks: {
            maxRotation: 0,
            autoSkip: false,
            color: ({ index }) => (index === chosen ? palette.accent : palette.muted),
            font: ({ index }) => ({ size: 11, weight: index === chosen ? 650 : 400 }),
          },
        },
        y: {
          stacked: true,
          suggestedMax: 60,
          grid: { color: palette.line, lineWidth: 0.5, drawTicks: false },
          border: { display: false },
          ticks: {
            stepSize: stepSize ?? 21600,
            color: palette.muted,
            padding: 8,
            font: { size: 11 },
            callback: (secs) => (secs ? length(Number(secs)) : ""),
          },
        },
      },
      plugins: {
        tooltip: {
          padding: 10,
          boxPadding: 4,
          filter: ({ raw }) => Number(raw) > 0,
          callbacks: {
            title: ([item]) => labels[item?.dataIndex ?? -1]?.join(" ") ?? "",
            label: ({ dataset, raw }) => `${dataset.label}: ${length(Number(raw))}`,
          },
        },
      },
    },
  });
  return () => chart.destroy();
}
