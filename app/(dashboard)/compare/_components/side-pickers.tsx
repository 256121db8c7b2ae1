import { useQuery } from "@tanstack/react-query";
import { ArrowLeftRight } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { IconButton } from "@/app/_ui/button";
import { Field } from "@/app/_ui/field";
import { Select } from "@/app/_ui/select";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";

const OFFERED = 100;
const time = new Intl.DateTimeFormat("en-US", {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

type Chosen = Record<"base" | "with", string | null>;

interface SidePickersProps {
  projectId: string;
  chosen: Chosen;
  /** The two that are compared, which need not be among the latest. */
  sides: MeasurementSummary[];
  onChange: (chosen: Partial<Chosen>) => void;
}

export function SidePickers({ projectId, chosen, sides, onChange }: SidePickersProps): ReactNode {
  const { list } = useTRPC().measurements;
  const latest = useQuery(list.queryOptions({ projectId, limit: OFFERED }));
  const workflow = sides[1]?.workflow;
  const own = useQuery(list.queryOptions({ projectId, workflow, limit: OFFERED }));
  const known = [...(own.data?.measurements ?? []), ...sides, ...(latest.data?.measurements ?? [])].filter(
    (measurement) => measurement.runs > 0 || sides.includes(measurement),
  );
  const options = [
    ...new Map(known.map((one) => [one.id, { value: one.id, label: describe(one) }])).values(),
  ];
  const picker = (side: keyof Chosen, label: string): ReactNode => {
    const value = options.find((option) => option.value === chosen[side])?.value ?? "";
    return (
      <Field label={label} className="min-w-0 flex-1 max-sm:w-full">
        <Select
          value={value}
          options={value ? options : [{ value, label: "Choose a measurement" }, ...options]}
          onValueChange={(id) => onChange({ [side]: id })}
        />
      </Field>
    );
  };
  return (
    <div className="flex items-end gap-2 max-sm:flex-col">
      {picker("base", "Before")}
      <IconButton
        icon={ArrowLeftRight}
        label="Swap the sides"
        className="max-sm:hidden"
        onClick={() => onChange({ base: chosen.with, with: chosen.base })}
      />
      {picker("with", "After")}
    </div>
  );
}

function describe({ workflow, passed, failed, variant, createdAt, baselineAt }: MeasurementSummary): string {
  const parts = [workflow, `${passed} of ${passed + failed}`, variant, time.format(new Date(createdAt))];
  return [...parts, baselineAt && "baseline"].filter(Boolean).join(" · ");
}
