import { useMutation } from "@tanstack/react-query";
import { Flag, Upload } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { type ApiInputs, useTRPC, useTRPCClient } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { MeasurementTable } from "@/app/_measurements/measurement-table";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { FormError } from "@/app/_ui/form";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { Warnings } from "@/app/_work/work-notices";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";

interface BaselinesProps {
  workflowKey: ApiInputs["measurements"]["baselines"];
  query: { data: MeasurementSummary[] | undefined; error: unknown; refetch: () => unknown };
}

export function Baselines({ workflowKey, query }: BaselinesProps): ReactNode {
  const api = useTRPCClient();
  const canSave = useHasRole("member");
  const picker = useRef<HTMLInputElement>(null);
  const save = useMutation(useTRPC().measurements.saveBaseline.mutationOptions());
  const upload = useMutation({
    mutationFn: async (file: File) =>
      api.measurements.importBaseline.mutate({ ...workflowKey, text: await file.text() }),
    meta: { showsOwnError: true },
  });
  const currentId = query.data?.[0]?.id;
  const importer = (
    <>
      <input
        ref={picker}
        type="file"
        hidden
        accept=".md,.markdown,.json"
        onChange={({ target }) => {
          if (target.files?.[0]) upload.mutate(target.files[0]);
          // Choosing the same file again, once it is mended, must count as a change.
          target.value = "";
        }}
      />
      <Button icon={Upload} pending={upload.isPending} onClick={() => picker.current?.click()}>
        Import
      </Button>
    </>
  );
  const restore = ({ id }: MeasurementSummary): ReactNode =>
    canSave &&
    id !== currentId && (
      <Button size="sm" icon={Flag} disabled={save.isPending} onClick={() => save.mutate({ id })}>
        <span className="max-sm:sr-only">Set as baseline</span>
      </Button>
    );
  return (
    <Section
      title="Baselines"
      description="The before-state that a change is compared with."
      actions={canSave && importer}
    >
      <FormError error={upload.error} />
      {upload.data && upload.data.id === currentId && <Warnings warnings={upload.data.warnings} />}
      <Card>
        <QueryState query={query}>
          {(baselines) =>
            baselines.length > 0 ? (
              <MeasurementTable
                label="Baselines"
                measurements={baselines}
                baselineId={currentId}
                action={restore}
              />
            ) : (
              <p className="p-4 text-fg-muted">
                None yet. Open a measurement and set it as the baseline, or import a baseline.json or a
                workflow-optimizer snapshot.
              </p>
            )
          }
        </QueryState>
      </Card>
    </Section>
  );
}
