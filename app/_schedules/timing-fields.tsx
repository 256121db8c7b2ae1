import { type ReactNode, useId, useState } from "react";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { Select } from "@/app/_ui/select";
import {
  checkTiming,
  describeCron,
  formatFiring,
  MAX_CRON_LENGTH,
  nextFirings,
  type Timing,
} from "@/server/core/schedules/cron";
import { errorMessage } from "@/server/core/errors";

const DAILY = "0 9 * * *";
const PRESETS = [
  { value: "0 * * * *", label: "Every hour" },
  { value: "0 */6 * * *", label: "Every six hours" },
  { value: DAILY, label: "Every day" },
  { value: "0 9 * * 1-5", label: "Every weekday" },
  { value: "0 9 * * 1", label: "Every week" },
];

/** Puts `cron` and `timezone` in a Form, and says in words what they mean. */
export function TimingFields(): ReactNode {
  const zonesId = useId();
  const [cron, setCron] = useState(DAILY);
  const [timezone, setTimezone] = useState(() => Intl.DateTimeFormat().resolvedOptions().timeZone);
  const presets = PRESETS.some(({ value }) => value === cron)
    ? PRESETS
    : [...PRESETS, { value: cron, label: "Custom" }];
  return (
    <div className="grid grid-cols-2 items-start gap-3">
      <Field label="Repeat">
        <Select value={cron} options={presets} onValueChange={setCron} />
      </Field>
      <Field label="Cron expression">
        <Input
          name="cron"
          required
          autoComplete="off"
          autoCapitalize="none"
          maxLength={MAX_CRON_LENGTH}
          className="font-mono"
          value={cron}
          onChange={(event) => setCron(event.target.value)}
        />
      </Field>
      <Field label="Time zone" className="col-span-2">
        <Input
          name="timezone"
          required
          autoComplete="off"
          list={zonesId}
          value={timezone}
          onChange={(event) => setTimezone(event.target.value)}
        />
        <datalist id={zonesId}>
          {Intl.supportedValuesOf("timeZone").map((zone) => (
            <option key={zone} value={zone} />
          ))}
        </datalist>
      </Field>
      <Meaning cron={cron} timezone={timezone} />
    </div>
  );
}

function Meaning(given: Timing): ReactNode {
  const { words, next } = explain(given);
  return (
    <div role="status" className="col-span-2 min-h-14 rounded-md border bg-subtle px-3 py-2 wrap-anywhere">
      <p className={next ? "font-medium" : "text-danger"}>{words}</p>
      {next && <p className="text-xs text-fg-muted">Next: {next}</p>}
    </div>
  );
}

function explain(given: Timing): { words: string; next?: string } {
  try {
    const timing = checkTiming(given);
    const next = nextFirings(timing, new Date(), 3).map((time) => formatFiring(time, timing.timezone));
    return { words: describeCron(timing.cron), next: next.join(" · ") };
  } catch (error) {
    return { words: errorMessage(error) };
  }
}
