"use client";

import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { useParams } from "next/navigation";
import { createContext, type ReactNode, use, useEffect, useRef, useState } from "react";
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

export function WorkspaceProvider({ children, ...initial }: WorkspaceProviderProps): ReactNode {
  const trpc = useTRPC();
  const polled = { staleTime: REFRESH_MS, refetchInterval: REFRESH_MS };
  const { data: viewer } = useQuery(
    trpc.team.me.queryOptions(undefined, { initialData: initial.viewer, ...polled }),
  );
  const { data: projects, isError: isDisconnected } = useQuery(
    trpc.projects.list.queryOptions(undefined, { initialData: initial.projects, ...polled }),
  );
  useRefreshOnChange(JSON.stringify([viewer.role, projects.map(({ path, settings }) => [path, settings])]));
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

/** What the server answers, such as a plan or a list of tokens, depends on the role and the projects' settings. */
function useRefreshOnChange(rules: string): void {
  const queryClient = useQueryClient();
  const known = useRef(rules);
  useEffect(() => {
    if (known.current === rules) return;
    known.current = rules;
    void queryClient.invalidateQueries(undefined, { cancelRefetch: false });
  }, [rules, queryClient]);
}

/** Whether sessions have the Workflow tool. */
export function useWorkflowTool(): UseQueryResult<boolean, unknown> {
  return useQuery(useTRPC().sessions.workflowTool.queryOptions(undefined, { refetchInterval: REFRESH_MS }));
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
