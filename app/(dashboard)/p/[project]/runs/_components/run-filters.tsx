import { useQuery } from "@tanstack/react-query";
import {
  type inferParserType,
  parseAsBoolean,
  parseAsString,
  parseAsStringLiteral,
  type SetValues,
} from "nuqs";
import type { ReactNode } from "react";
import { type ApiInputs, useTRPC } from "@/app/_client/trpc";
import { STATUS_LOOKS } from "@/app/_work/status-badge";
import { Input } from "@/app/_ui/input";
import { Select } from "@/app/_ui/select";
import { CATEGORIES } from "@/server/core/categories/category";
import { RUN_STATUSES } from "@/server/core/runs/run-status";

const PERIODS = {
  hour: { label: "Past hour", hours: 1 },
  day: { label: "Past day", hours: 24 },
  week: { label: "Past week", hours: 7 * 24 },
  month: { label: "Past 30 days", hours: 30 * 24 },
};
const PERIOD_NAMES = Object.keys(PERIODS) as (keyof typeof PERIODS)[];

export const FILTER_PARSERS = {
  search: parseAsString,
  status: parseAsStringLiteral(RUN_STATUSES),
  workflow: parseAsString,
  category: parseAsStringLiteral(CATEGORIES),
  starter: parseAsString,
  time: parseAsStringLiteral(PERIOD_NAMES),
  deleted: parseAsBoolean,
};
type Filters = inferParserType<typeof FILTER_PARSERS>;

export type Conditions = Omit<ApiInputs["runs"]["list"], "limit" | "cursor">;

export function toConditions(projectId: string, filters: Filters): Conditions {
  return {
    projectId,
    search: filters.search?.trim(),
    status: filters.status ?? undefined,
    workflow: filters.workflow ?? undefined,
    category: filters.category ?? undefined,
    starter: filters.starter ?? undefined,
    withinHours: filters.time ? PERIODS[filters.time].hours : undefined,
    deleted: filters.deleted ?? undefined,
  };
}

interface RunFiltersProps {
  projectId: string;
  filters: Filters;
  onChange: SetValues<typeof FILTER_PARSERS>;
}

export function RunFilters({ projectId, filters, onChange }: RunFiltersProps): ReactNode {
  const { data: choices } = useQuery(useTRPC().runs.filterChoices.queryOptions({ projectId }));
  return (
    <div role="search" className="grid grid-cols-2 gap-2 sm:grid-cols-3 lg:grid-cols-6">
      <Input
        type="search"
        aria-label="Search runs"
        placeholder="Search by id, workflow, starter or reason"
        maxLength={200}
        className="col-span-full"
        value={filters.search ?? ""}
        onChange={({ target }) => void onChange({ search: target.value || null })}
      />
      <Filter
        name="Status"
        any="Any status"
        values={RUN_STATUSES}
        labelOf={(status) => STATUS_LOOKS[status].label}
        value={filters.status}
        onChange={(status) => onChange({ status })}
      />
      <Filter
        name="Workflow"
        any="Any workflow"
        values={choices?.workflows}
        value={filters.workflow}
        onChange={(workflow) => onChange({ workflow })}
      />
      <Filter
        name="Failure category"
        any="Any category"
        values={CATEGORIES}
        value={filters.category}
        onChange={(category) => onChange({ category })}
      />
      <Filter
        name="Started by"
        any="Anyone"
        values={choices?.starters}
        value={filters.starter}
        onChange={(starter) => onChange({ starter })}
      />
      <Filter
        name="Time"
        any="Any time"
        values={PERIOD_NAMES}
        labelOf={(period) => PERIODS[period].label}
        value={filters.time}
        onChange={(time) => onChange({ time })}
      />
      <Filter
        name="Deleted"
        any="Not deleted"
        values={["Deleted"]}
        value={filters.deleted ? "Deleted" : null}
        onChange={(choice) => onChange({ deleted: choice && true })}
      />
    </div>
  );
}

interface FilterProps<Value> {
  name: string;
  /** What no choice reads as. */
  any: string;
  values: readonly Value[] | undefined;
  labelOf?: (value: Value) => string;
  value: Value | null;
  onChange: (value: Value | null) => unknown;
}

function Filter<Value extends string>(props: FilterProps<Value>): ReactNode {
  const { name, any, values = [], labelOf = String, value, onChange } = props;
  const offered = new Set(value === null ? values : [...values, value]);
  return (
    <Select<Value | "">
      aria-label={name}
      value={value ?? ""}
      options={[
        { value: "", label: any },
        ...[...offered].map((value) => ({ value, label: labelOf(value) })),
      ]}
      onValueChange={(chosen) => onChange(chosen === "" ? null : chosen)}
    />
  );
}
