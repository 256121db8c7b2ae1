"use client";

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { StartRunDialog } from "./start-run-dialog";

export function NewRunButton({ projectId }: { projectId: string }): ReactNode {
  if (!useHasRole("member")) return null;
  return (
    <StartRunDialog
      projectId={projectId}
      trigger={
        <Button variant="primary" icon={Plus}>
          New run
        </Button>
      }
    />
  );
}
