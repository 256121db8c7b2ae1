"use client";

import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { statusOf } from "@/app/_client/describe-error";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { Switch } from "@/app/_ui/switch";
import { toastSaved } from "./toast-saved";
import { workflowHref } from "./workflow-href";

function starterScript(name: string, description: string): string {
  return `export const meta = {
  name: ${JSON.stringify(name)},
  description: ${JSON.stringify(description)},
  phases: [{ title: "Read" }, { title: "Combine" }],
};

const files = args?.files ?? ["README.md"];

phase("Read");
const notes = await parallel(
  files.map((file) => () => agent(\`Summarize \${file}.\`, { label: file })),
);

// An agent that failed gives null.
const found = notes.filter((note) => note !== null);

phase("Combine");
return await agent(\`Combine these notes:\\n\\n\${found.join("\\n\\n")}\`);
`;
}

export function NewWorkflowDialog(): ReactNode {
  return (
    <Dialog
      title="New workflow"
      description="Saves a small script in .openchamber/workflows, for you to edit and commit."
      trigger={
        <Button variant="primary" icon={Plus}>
          New workflow
        </Button>
      }
    >
      <NewWorkflowForm />
    </Dialog>
  );
}

function NewWorkflowForm(): ReactNode {
  const project = useProject();
  const router = useRouter();
  const save = useMutation(
    useTRPC().workflows.save.mutationOptions({
      meta: { showsOwnError: true },
      onSuccess(saved) {
        if (saved.warnings.length > 0) toastSaved(saved);
        router.push(workflowHref(project.slug, saved));
      },
    }),
  );
  const isTaken = statusOf(save.error) === 409;
  return (
    <DialogForm
      mutation={{ error: save.error, isPending: save.isPending || save.isSuccess }}
      submitLabel="Create"
      onSubmit={({ name = "", description = "", overwrite }) =>
        save.mutate({
          projectId: project.id,
          script: starterScript(name.trim(), description.trim()),
          overwrite: overwrite !== undefined,
        })
      }
    >
      <Field label="Name">
        <Input
          name="name"
          required
          pattern=".*\S.*"
          maxLength={200}
          placeholder="review-docs"
          onChange={() => save.isError && save.reset()}
        />
      </Field>
      <Field label="Description" hint="Shown in lists and on the plan.">
        <Input name="description" required pattern=".*\S.*" maxLength={1000} />
      </Field>
      {isTaken && (
        <label className="flex items-center gap-2.5">
          <Switch name="overwrite" /> Overwrite it. Its text is kept as a version.
        </label>
      )}
    </DialogForm>
  );
}
