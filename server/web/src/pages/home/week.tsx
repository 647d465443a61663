import { useEffect, useMemo, useRef } from "preact/hooks";
import { type AppTime, timeByApp } from "../../api/history";
import { appColour, GREY } from "../../lib/colours";
import { dayKey, dayOf, length, monthDay, type Span, weekday } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, here } from "../../lib/router";
import { useStore } from "../../lib/store";
import { palette } from "../../lib/theme";
import { Card, Dot, joinDetails } from "../../ui/basics";
import { Await, Problem } from "../../ui/states";
import type { Bars } from "../../widgets/chart";

const MOST_APPS = 6;

const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

function seriesOf(times: AppTime[], days: Span[]): Bars["series"] {
  const secs = (apps: string[]) =>
    days.map(({ from }) =>
      sum(
        times.filter(({ day, app }) => day === from && apps.includes(app)).map((time) => time.secs),
      ),
    );
  const apps = [...new Set(times.map(({ app }) => app))]
    .map((name) => ({ name, secs: secs([name]) }))
    .sort((a, b) => sum(b.secs) - sum(a.secs));
  const rest = apps.length > MOST_APPS ? apps.splice(MOST_APPS - 1).map(({ name }) => name) : [];
  const series = apps.map((app) => ({ ...app, colour: appColour(app.name) }));
  return rest.length > 0
    ? [...series, { name: "Other apps", colour: GREY, secs: secs(rest) }]
    : series;
}

/**
 * Shows the seven days that contain `day`. Weeks are counted back from the latest day with frames.
 */
export function Week({ day, latest, refresh }: { day: Span; latest: Span; refresh?: string }) {
  const weeks = Math.floor(Math.round((latest.from - day.from) / 86_400_000) / 7);
  const days = useMemo(
    () => [6, 5, 4, 3, 2, 1, 0].map((back) => dayOf(latest.from, -7 * weeks - back)),
    [latest.from, weeks],
  );
  const loaded = useLoad(
    async (signal) => seriesOf(await timeByApp(days, signal), days),
    days,
    refresh,
  );
  const widget = useLoad(() => import("../../widgets/chart"));
  const [canvas, colours] = [useRef<HTMLCanvasElement>(null), useStore(palette)];
  const series = loaded.stale ? undefined : loaded.data;
  useEffect(() => {
    if (!canvas.current || !series) return;
    return widget.data?.drawBars(canvas.current, {
      labels: days.map(({ from }) => [weekday(from), String(new Date(from).getDate())]),
      series,
      chosen: days.findIndex(({ from }) => from === day.from),
      palette: colours,
      onChoose: (bar) => go(here({ day: dayKey(days[bar]?.from ?? day.from) })),
    });
  }, [widget.data, series, days, day.from, colours]);
  const dates = days.map(({ from }) => monthDay(from));
  const total = series && `${length(sum(series.flatMap(({ secs }) => secs)))} recorded`;
  return (
    <Card title="The week by app" about={joinDetails(`${dates[0]} – ${dates[6]}`, total)}>
      <Await value={loaded} lines={8}>
        {(apps) => (
          <>
            <Problem error={widget.error} retry={widget.retry} />
            <div class="chart" aria-busy={widget.stale}>
              <canvas ref={canvas} role="img" aria-label="Time in each app on each day" />
            </div>
            <ul class="legend" aria-label="The week's time by app">
              {apps.map(({ name, colour, secs }) => (
                <li key={name}>
                  <Dot colour={colour} />
                  <span class="clip grow">{name}</span>
                  <small>{length(sum(secs))}</small>
                </li>
              ))}
            </ul>
          </>
        )}
      </Await>
    </Card>
  );
}
