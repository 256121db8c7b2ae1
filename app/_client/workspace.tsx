"use client";

import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useParams } from "next/navigation";
import { createContext, type ReactNode, use, useEffect, useState } from "react";
import { type Actor, hasRole, type Role } from "@/server/core/team/actor";
import { rememberProject } from "./last-project";
import { type ApiOutputs, useTRPC } from "./trpc";

export type Project = ApiOutputs["projects"]["list"][number];

interface Workspace {
  viewer: Actor;
  projects: Project[];
  /** The project in the address, else the one last used. Undefined until there is one. */
  currentProject: Project | undefined;
  /** The server has stopped answering, so what the page shows may be stale. */
  isDisconnected: boolean;
  showProject: (slug: string) => void;
}

const REFRESH_MS = 5000;

const WorkspaceContext = createContext<Workspace | null>(null);

interface WorkspaceProviderProps {
  viewer: Actor;
  projects: Project[];
  lastSlug: string | undefined;
  children: ReactNode;
}

export function WorkspaceProvider({ viewer, children, ...initial }: WorkspaceProviderProps): ReactNode {
  const { data: projects, isError: isDisconnected } = useQuery(
    useTRPC().projects.list.queryOptions(undefined, {
      initialData: initial.projects,
      staleTime: REFRESH_MS,
      refetchInterval: REFRESH_MS,
    }),
  );
  const [lastSlug, showProject] = useState(initial.lastSlug);
  const slug = useParams<{ project?: string }>().project ?? lastSlug;
  if (slug !== lastSlug) showProject(slug);
  const currentProject = projects.find((project) => project.slug === slug) ?? projects[0];
  useEffect(() => {
    if (currentProject) rememberProject(currentProject.slug);
  }, [currentProject]);
  const queryClient = useQueryClient();
  useEffect(() => {
    if (!isDisconnected) return;
    // Once the server is back, whatever failed in the meantime loads again.
    return () => void queryClient.invalidateQueries();
  }, [isDisconnected, queryClient]);
  return (
    <WorkspaceContext value={{ viewer, projects, currentProject, isDisconnected, showProject }}>
      {children}
    </WorkspaceContext>
  );
}

export function useWorkspace(): Workspace {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error("Only signed-in pages have a workspace.");
  return workspace;
}

/** The project of a page under /p/[project]. */
export function useProject(): Project {
  const { currentProject } = useWorkspace();
  if (!currentProject) throw new Error("Only pages under /p/[project] are sure to have a project.");
  return currentProject;
}

/** Points the sidebar at the project of a page whose address names none, such as /runs/[id]. */
export function useShownProject(projectId: string | undefined): Project | undefined {
  const { projects, showProject } = useWorkspace();
  const project = projects.find(({ id }) => id === projectId);
  const slug = project?.slug;
  useEffect(() => {
    if (slug !== undefined) showProject(slug);
  }, [slug, showProject]);
  return project;
}

/** Only for leaving out what would be refused. The services do the refusing. */
export function useHasRole(role: Role): boolean {
  return hasRole(useWorkspace().viewer, role);
}
