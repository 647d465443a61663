"""Charts a week of your history: the hours that you spent in each app, day by day.

pip install './server/python[pandas]' matplotlib
python chart_week.py [week.png] [--until 2025-03-14]

The week ends with the last day on which anything was recorded, unless you name another.
"""

import argparse
import sys
from datetime import date, datetime, time, timedelta

import pandas as pd
from matplotlib.figure import Figure

import chronicle_graph

APPS_SHOWN = 8


def last_recorded_day(history: chronicle_graph.Database) -> date:
    [(last_frame,)] = history.query("CALL history_span() YIELD last_frame RETURN last_frame")
    if last_frame is None:
        sys.exit("The history is empty. Run `chronicle record`, or try `chronicle demo`.")
    return datetime.fromisoformat(last_frame).date()


def seconds_by_app(history: chronicle_graph.Database, days: list[date]) -> pd.DataFrame:
    """Returns a row for each day, and a column for each app, with the busiest app first."""

    def midnight(day: date) -> datetime:
        return datetime.combine(day, time()).astimezone()

    periods = [{"from": midnight(day), "to": midnight(day + timedelta(days=1))} for day in days]
    # `time_by_app` is one of the history's stored queries. `SHOW QUERY time_by_app` prints it.
    spent = history.query("CALL time_by_app($periods)", {"periods": periods}).to_pandas()
    if spent.empty:
        sys.exit(f"Nothing was recorded from {days[0]} to {days[-1]}.")
    spent["day"] = [start.to_pydatetime().astimezone().date() for start in spent["start"]]
    spent["app"] = spent["app"].fillna("").replace("", "Unknown")
    table = spent.pivot_table("secs", "day", "app", aggfunc="sum").reindex(days).fillna(0)
    return table[table.sum().sort_values(ascending=False).index]


def chart(seconds: pd.DataFrame) -> Figure:
    shown, rest = seconds.iloc[:, :APPS_SHOWN], seconds.iloc[:, APPS_SHOWN:]
    if not rest.empty:
        shown = shown.assign(**{"Other apps": rest.sum(axis="columns")})
    unit, size = ("Hours", 3600) if seconds.sum(axis="columns").max() > 7200 else ("Minutes", 60)
    figure = Figure(figsize=(9, 4.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    (shown / size).rename(index=lambda day: f"{day:%a %d}").plot.bar(ax=axes, stacked=True, rot=0)
    axes.set(title=f"Time on screen, week to {seconds.index[-1]:%d %B %Y}", xlabel="", ylabel=unit)
    axes.spines[["top", "right"]].set_visible(False)
    legend = axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, reverse=True)
    for name in legend.get_texts():
        # A name with two dollar signs is not a formula.
        name.set_parse_math(False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description="Charts a week of your history.")
    parser.add_argument("picture", nargs="?", default="week.png", help="the file to write")
    parser.add_argument("--until", type=date.fromisoformat, help="the last day of the week")
    options = parser.parse_args()
    try:
        with chronicle_graph.open_history() as history:
            last = options.until or last_recorded_day(history)
            seconds = seconds_by_app(history, [last - timedelta(days=n) for n in range(6, -1, -1)])
    except chronicle_graph.Error as error:
        sys.exit(str(error))
    chart(seconds).savefig(options.picture)
    print((seconds.sum() / 3600).round(1).rename_axis("Hours in each app").to_string())
    print(f"Wrote {options.picture}")


if __name__ == "__main__":
    main()
