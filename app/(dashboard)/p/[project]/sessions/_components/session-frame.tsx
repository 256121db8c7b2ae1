import { Workflow } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useWorkflowTool } from "@/app/_client/workspace";
import { useRunParams } from "@/app/_runs/use-run-params";
import { Button } from "@/app/_ui/button";
import { cn } from "@/app/_ui/cn";
import type { Choices } from "./session-choices";
import { SAVED, useProjectWorkflows } from "./use-project-workflows";
import { WorkflowsPanel } from "./workflows-panel";

interface SessionFrameProps {
  title: string;
  /** Left out until the session is stored. */
  sessionId?: string;
  choices: Choices;
  actions?: ReactNode;
  children: ReactNode;
}

/** A session's title bar and its right rail. Where the two do not fit side by side, the rail takes the page. */
export function SessionFrame({ title, sessionId, choices, actions, children }: SessionFrameProps): ReactNode {
  const isOn = useWorkflowTool().data === true;
  const { runs, saved } = useProjectWorkflows(isOn);
  const [picked, setPicked] = useQueryState("panel");
  const [, setRunParams] = useRunParams();
  function pick(value: string | null): void {
    void setPicked(value);
    void setRunParams(null);
  }
  const hasPanel = isOn && runs.length + saved.length > 0;
  const isOpen = hasPanel && picked !== null;
  const latest = runs.find((run) => run.sessionId === sessionId) ?? runs[0];

  return (
    <div className="flex h-full">
      <title>{`${title} · Muster`}</title>
      <div className={cn("@container flex min-w-0 flex-1 flex-col", isOpen && "max-lg:hidden")}>
        <header className="flex h-12 shrink-0 items-center gap-1 border-b pr-2 pl-4">
          <h1 className="min-w-0 flex-1 truncate text-base font-semibold">{title}</h1>
          {actions}
          {hasPanel && (
            <Button
              variant="ghost"
              icon={Workflow}
              aria-label="Workflows panel"
              aria-pressed={isOpen}
              className="px-2 aria-pressed:bg-muted aria-pressed:text-fg"
              onClick={() => pick(isOpen ? null : (latest?.id ?? SAVED))}
            >
              <span className="@max-lg:hidden">Workflows</span>
            </Button>
          )}
        </header>
        {children}
      </div>
      {isOpen && <WorkflowsPanel {...{ runs, saved, picked, sessionId, choices }} onPick={pick} />}
    </div>
  );
}
