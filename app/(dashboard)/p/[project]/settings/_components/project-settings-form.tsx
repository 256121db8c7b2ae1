import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { z } from "zod";
import { useTRPC } from "@/app/_client/trpc";
import { useKept } from "@/app/_client/use-kept";
import type { Project } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Form } from "@/app/_ui/form";
import { DraftContext } from "./draft-fields";
import { type Draft, type DraftErrors, toDraft, toUpdate } from "./settings-draft";
import {
  AgentsSection,
  CredentialsOffer,
  GeneralSection,
  GrantsSection,
  SpendingSection,
  WorktreeSection,
} from "./settings-sections";

/** Saving checks each value against the project's own schema. */
const editsSchema = z.record(z.string(), z.union([z.string(), z.boolean(), z.null()]));

const NO_EDITS: z.infer<typeof editsSchema> = {};

export function ProjectSettingsForm({
  project,
  disabled,
}: {
  project: Project;
  disabled: boolean;
}): ReactNode {
  // Only the edits are kept here, so every other field follows what a teammate saves.
  const [edits, setEdits] = useKept(`settings:${project.id}`, editsSchema, NO_EDITS);
  const [errors, setErrors] = useState<DraftErrors>({});
  const update = useMutation(useTRPC().projects.update.mutationOptions());
  const saved = toDraft(project);
  const draft: Draft = disabled ? saved : { ...saved, ...edits };
  const hasChanges = JSON.stringify(draft) !== JSON.stringify(saved);
  const [firstError] = Object.values(errors);

  function discard(): void {
    setEdits(() => NO_EDITS);
    setErrors({});
  }

  function save(): void {
    const result = toUpdate(project, draft);
    if ("errors" in result) return setErrors(result.errors);
    update.mutate(result.update, {
      onSuccess() {
        discard();
        toast.success("Settings saved");
      },
    });
  }

  function edit(change: Partial<Draft>): void {
    setEdits((before) => ({ ...before, ...change }));
    setErrors({});
  }

  return (
    <Form onSubmit={save}>
      <fieldset disabled={disabled || update.isPending} className="flex min-w-0 flex-col gap-8">
        <DraftContext value={{ draft, errors, edit }}>
          {!disabled && <CredentialsOffer />}
          <GeneralSection project={project} />
          <AgentsSection />
          <SpendingSection />
          <GrantsSection />
          <WorktreeSection />
        </DraftContext>
      </fieldset>
      {hasChanges && (
        <div className="floating sticky bottom-4 z-10! mx-auto flex w-full max-w-lg items-center gap-2 p-2 pl-4">
          <p className={firstError ? "flex-1 text-danger" : "flex-1 text-fg-muted"}>
            {firstError ?? "Unsaved changes"}
          </p>
          <Button variant="ghost" onClick={discard}>
            Discard
          </Button>
          <Button type="submit" variant="primary" pending={update.isPending}>
            Save
          </Button>
        </div>
      )}
    </Form>
  );
}
