"use client";

import { FolderGit2, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useHasRole, useWorkspace } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";
import { EmptyState } from "@/app/_ui/empty-state";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";
import { AddProjectForm } from "./_components/add-project-form";
import { ProjectRow } from "./_components/project-row";

export default function ProjectsPage(): ReactNode {
  const { projects } = useWorkspace();
  const addProject = useHasRole("admin") && (
    <Dialog
      title="Add a project"
      description="Agents work in a project's files, and its workflows are read from there."
      trigger={
        <Button variant="primary" icon={Plus}>
          Add project
        </Button>
      }
    >
      <AddProjectForm />
    </Dialog>
  );
  const isEmpty = projects.length === 0;
  return (
    <PageBody width="narrow">
      <PageHeader
        title="Projects"
        description="The folders and repositories that agents work in."
        actions={!isEmpty && addProject}
      />
      <Card>
        {isEmpty ? (
          <EmptyState icon={FolderGit2} title="No projects yet" action={addProject}>
            {addProject
              ? "Add a folder of this machine, or a git URL. Nothing runs in it until you approve a plan."
              : "An admin can add one."}
          </EmptyState>
        ) : (
          <ul className="divide-y">
            {projects.map((project) => (
              <ProjectRow key={project.id} project={project} />
            ))}
          </ul>
        )}
      </Card>
    </PageBody>
  );
}
