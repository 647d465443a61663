import { useEffect, useMemo, useRef } from "preact/hooks";
import { type AppTime, timeByApp } from "../../api/history";
import { appColour, GREY } from "../../lib/colours";
import { dayKey, dayOf, length, type Span, weekday } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, here } from "../../lib/router";
import { useStore } from "../../lib/store";
import { palette } from "../../lib/theme";
import { Card, Dot, joinDetails } from "../../ui/basics";
import { Await, Problem } from "../../ui/states";
import type { Bars } from "../../widgets/chart";
import { dates, sum, totalTime } from "./totals";

const MOST_APPS = 6;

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
 * Returns the seven days that contain `day`. Weeks are counted back from the latest day with frames,
 * or from today if `day` is later than that, so that no week runs on into the future.
 */
export function weekOf(day: Span, latest: Span): Span {
  const last = day.from <= latest.from ? latest : dayOf(Math.max(day.from, Date.now()));
  const weeks = Math.floor(Math.round((last.from - day.from) / 86_400_000) / 7);
  return { from: dayOf(last.from, -7 * weeks - 6).from, to: dayOf(last.from, -7 * weeks).to };
}

export function Week({ day, week, refresh }: { day: Span; week: Span; refresh?: string }) {
  const days = useMemo(() => [0, 1, 2, 3, 4, 5, 6].map((n) => dayOf(week.from, n)), [week.from]);
  const loaded = useLoad(
    async (signal) => {
      const times = await timeByApp(days, signal);
      return {
        series: seriesOf(times, days),
        estimated: sum(times.map(({ estimatedSecs }) => estimatedSecs)),
      };
    },
    days,
    refresh,
  );
  const widget = useLoad(() => import("../../widgets/chart"));
  const [canvas, colours] = [useRef<HTMLCanvasElement>(null), useStore(palette)];
  const { series, estimated = 0 } = (!loaded.stale && loaded.data) || {};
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
  const total = series && totalTime(sum(series.flatMap(({ secs }) => secs)), estimated);
  return (
    <Card title="The week by app" about={joinDetails(dates(week), total)}>
      <Await value={loaded} lines={8}>
        {({ series: apps }) => (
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
