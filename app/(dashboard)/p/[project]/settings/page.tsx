"use client";

import type { ReactNode } from "react";
import { RemoveProjectDialog } from "@/app/(dashboard)/_components/remove-project-dialog";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";
import { ProjectSettingsForm } from "./_components/project-settings-form";

export default function ProjectSettingsPage(): ReactNode {
  const project = useProject();
  const isAdmin = useHasRole("admin");
  return (
    <PageBody width="narrow">
      <PageHeader
        title="Project settings"
        description={`What a new plan in ${project.name} starts from. A plan that exists keeps its own terms.`}
      />
      {!isAdmin && <Callout>Only an admin can change these.</Callout>}
      <ProjectSettingsForm key={project.id} project={project} disabled={!isAdmin} />
      {isAdmin && (
        <Card className="flex flex-wrap items-center justify-between gap-3 p-4">
          <div>
            <h2 className="font-medium">Remove this project</h2>
            <p className="text-fg-subtle">Deletes its runs from Muster. Its files are not touched.</p>
          </div>
          <RemoveProjectDialog project={project} trigger={<Button variant="danger">Remove project</Button>} />
        </Card>
      )}
    </PageBody>
  );
}
