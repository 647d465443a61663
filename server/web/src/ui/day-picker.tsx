import { ChevronLeft, ChevronRight } from "lucide-preact";
import type { Extent } from "../api/contexts";
import { evidenceAround, workAround } from "../api/history";
import { dayKey, parseDay, type Span } from "../lib/format";
import { useLoad } from "../lib/load";
import { go, here } from "../lib/router";
import { Button } from "./basics";

/**
 * Chooses a day by setting `day=` in the address. The arrows skip days with nothing in `extent`.
 * Without an extent, they also stop at days whose frames have expired.
 */
export function DayPicker({ day, extent }: { day: Span; extent?: Extent }) {
  const around = useLoad(
    (signal) => (extent ? evidenceAround(day, extent, signal) : workAround(day, signal)),
    [day, extent?.scope],
  );
  const choose = (key: string) => go(here({ day: key, at: null }));
  const step = (time?: number | null) => ({
    disabled: !time,
    "aria-busy": around.stale,
    onClick: () => time && !around.stale && choose(dayKey(time)),
  });
  return (
    <>
      <Button icon={ChevronLeft} label="Earlier day" repeats {...step(around.data?.before)} />
      <input
        type="date"
        aria-label="Day"
        value={dayKey(day.from)}
        onChange={({ currentTarget }) =>
          parseDay(currentTarget.value) && choose(currentTarget.value)
        }
      />
      <Button icon={ChevronRight} label="Later day" repeats {...step(around.data?.after)} />
    </>
  );
}
