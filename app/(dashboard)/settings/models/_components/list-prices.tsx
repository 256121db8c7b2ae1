import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { RelativeTime } from "@/app/_ui/relative-time";

export function ListPrices({ downloadedAt }: { downloadedAt: string | null }): ReactNode {
  const change = useMutation(useTRPC().models.setPriceList.mutationOptions());
  const button = (list: "latest" | "bundled", label: string): ReactNode => (
    <Button
      size="sm"
      pending={change.isPending && change.variables.list === list}
      onClick={() => change.mutate({ list })}
    >
      {label}
    </Button>
  );
  return (
    <div className="space-y-2.5 border-t px-4 py-2.5">
      <div className="flex flex-wrap items-center gap-2">
        <p className="min-w-0 flex-1 basis-52 text-fg-subtle">
          {downloadedAt === null ? (
            "The list prices are those that came with this release."
          ) : (
            <>
              The list prices were downloaded <RelativeTime time={downloadedAt} />.
            </>
          )}
        </p>
        {downloadedAt !== null && button("bundled", "Use the bundled list")}
        {button("latest", "Refresh list prices")}
      </div>
      {change.data && <Callout tone={change.data.ok ? "success" : "danger"}>{change.data.message}</Callout>}
    </div>
  );
}
