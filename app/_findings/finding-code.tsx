import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { cn } from "@/app/_ui/cn";
import { QueryState } from "@/app/_ui/query-state";
import type { Finding } from "@/server/core/findings/finding";

/** `runId` is the run that reported it. */
export function FindingCode({ runId, finding }: { runId: string; finding: Finding }): ReactNode {
  const { id: findingId, line, endLine } = finding;
  const code = useQuery(
    useTRPC().findings.code.queryOptions({ id: runId, findingId }, { enabled: line !== null }),
  );
  if (line === null) return null;
  return (
    <QueryState query={code}>
      {(found) =>
        found === null ? (
          <p className="text-fg-subtle">The run kept no code for this place. Its file may lack that line.</p>
        ) : (
          <div
            role="group"
            aria-label="Lines of code"
            tabIndex={0}
            className="overflow-x-auto rounded-md border bg-subtle py-1"
          >
            <pre className="w-max min-w-full text-xs/5">
              {found.lines.map((text, index) => {
                const number = found.firstLine + index;
                const isOwn = number >= line && number <= (endLine ?? line);
                return (
                  <span
                    key={number}
                    className={cn(
                      "block border-l-2 pr-3",
                      isOwn ? "border-warning bg-warning-soft" : "border-transparent",
                    )}
                  >
                    <span className="inline-block w-12 pr-3 text-right text-fg-muted select-none">
                      {number}
                    </span>
                    {text}
                  </span>
                );
              })}
            </pre>
          </div>
        )
      }
    </QueryState>
  );
}
