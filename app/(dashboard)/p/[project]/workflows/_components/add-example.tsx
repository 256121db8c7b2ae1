import { useMutation } from "@tanstack/react-query";
import { Gauge } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Code } from "@/app/_ui/code-block";
import { workflowHref } from "./workflow-href";

/** Not for a project that is a git URL, whose trials see only what is pushed. */
export function AddExample(): ReactNode {
  const project = useProject();
  const router = useRouter();
  const add = useMutation(
    useTRPC().measurements.addExample.mutationOptions({
      meta: { changesNothing: true },
      onSuccess: (example) => router.push(workflowHref(project.slug, example)),
    }),
  );
  if (!useHasRole("member") || project.gitUrl !== null) return null;
  return (
    <Card className="flex flex-wrap items-center gap-x-6 gap-y-2 px-4 py-3">
      <p className="min-w-0 flex-1 basis-64 text-fg-muted">
        To try measuring and optimizing with no key, copy a script with a real race into{" "}
        <Code>examples/flaky-post</Code>.
      </p>
      <Button
        icon={Gauge}
        pending={add.isPending || add.isSuccess}
        onClick={() => add.mutate({ projectId: project.id })}
      >
        Add the flaky-post example
      </Button>
    </Card>
  );
}
