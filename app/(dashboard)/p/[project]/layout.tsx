"use client";

import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { NotFoundState } from "@/app/_ui/not-found-state";

/** Checked in the browser, because a teammate can remove a project while its page is open. */
export default function ProjectLayout({ children }: { children: ReactNode }): ReactNode {
  const { project: slug } = useParams<{ project: string }>();
  return useWorkspace().currentProject?.slug === slug ? children : <NotFoundState />;
}
