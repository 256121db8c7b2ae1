import { useMutation } from "@tanstack/react-query";
import { Gauge } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { workflowHref } from "./workflow-href";

export function AddExampleButton(): ReactNode {
  const project = useProject();
  const router = useRouter();
  const add = useMutation(
    useTRPC().measurements.addExample.mutationOptions({
      meta: { changesNothing: true },
      onSuccess: (example) => router.push(workflowHref(project.slug, example)),
    }),
  );
  if (!useHasRole("member")) return null;
  return (
    <Button
      icon={Gauge}
      pending={add.isPending || add.isSuccess}
      onClick={() => add.mutate({ projectId: project.id })}
    >
      Add the flaky-post example
    </Button>
  );
}
