import { parseAsArrayOf, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { type ReactNode, useState } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { Select } from "@/app/_ui/select";
import { DAY_MS, utcDay } from "@/server/core/time";
import { USAGE_KEYS, type UsageKey } from "@/server/core/usage/usage-view";

const PARAMS = {
  since: parseAsString,
  until: parseAsString,
  project: parseAsString,
  by: parseAsArrayOf(parseAsStringLiteral(USAGE_KEYS)),
};

interface Period {
  since: string;
  until: string;
}

type Query = Period & { by: UsageKey[]; projectId?: string };
type Change = Partial<Period & { by: UsageKey[]; project: string | null }>;

function thisMonth(today: string): Period {
  return { since: `${today.slice(0, 7)}-01`, until: today };
}

function periodsUpTo(today: string): Record<string, Period> {
  const before = (day: string, days: number): string => utcDay(new Date(Date.parse(day) - days * DAY_MS));
  const last = (days: number): Period => ({ since: before(today, days - 1), until: today });
  return {
    "This month": thisMonth(today),
    "Last month": thisMonth(before(thisMonth(today).since, 1)),
    ...{ "Last 7 days": last(7), "Last 30 days": last(30), "Last 90 days": last(90) },
  };
}

function useToday(): string {
  return useState(() => utcDay(new Date()))[0];
}

/** What the address asks for. By default, this month by person. */
export function useUsageQuery(): [Query, (change: Change) => void] {
  const [{ since, until, project, by }, setParams] = useQueryStates(PARAMS);
  const usual = thisMonth(useToday());
  const projectId = useWorkspace().projects.find(({ slug }) => slug === project)?.id;
  return [
    { since: since ?? usual.since, until: until ?? usual.until, by: by?.length ? by : ["person"], projectId },
    (change) => void setParams(change),
  ];
}

export function UsageFilters(): ReactNode {
  const { projects } = useWorkspace();
  const [{ since, until, projectId }, change] = useUsageQuery();
  const periods = periodsUpTo(useToday());
  const names = Object.keys(periods);
  const current = names.find((name) => periods[name]?.since === since && periods[name].until === until);
  return (
    <div className="grid grid-cols-2 gap-3 sm:max-w-3xl sm:grid-cols-4">
      <Field label="Project">
        <Select
          value={projects.find(({ id }) => id === projectId)?.slug ?? ""}
          options={[
            { value: "", label: "All projects" },
            ...projects.map(({ slug, name }) => ({ value: slug, label: name })),
          ]}
          onValueChange={(slug) => change({ project: slug || null })}
        />
      </Field>
      <Field label="Period">
        <Select
          value={current ?? "Custom"}
          options={(current ? names : [...names, "Custom"]).map((name) => ({ value: name, label: name }))}
          onValueChange={(name) => change(periods[name] ?? {})}
        />
      </Field>
      <Field label="From">
        <Input
          type="date"
          value={since}
          max={until}
          onChange={({ target }) => target.value && change({ since: target.value })}
        />
      </Field>
      <Field label="To">
        <Input
          type="date"
          value={until}
          min={since}
          onChange={({ target }) => target.value && change({ until: target.value })}
        />
      </Field>
    </div>
  );
}
