import { useMutation } from "@tanstack/react-query";
import { ChevronDown, Copy, Download } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { saveFile } from "@/app/_client/save-file";
import { useTRPCClient } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { DropdownMenu, MenuItem } from "@/app/_ui/dropdown-menu";
import type { Comparison } from "@/server/core/measurements/measurement-view";

type Format = "markdown" | "csv";

export function ExportMenu({ comparison: { before, after } }: { comparison: Comparison }): ReactNode {
  const api = useTRPCClient();
  const read = (format: Format): Promise<string> =>
    api.measurements.exportComparison.query({ beforeId: before.id, afterId: after.id, format });
  const download = useMutation({
    mutationFn: async (format: Format) =>
      saveFile(`${after.workflow}-comparison.${format === "csv" ? "csv" : "md"}`, await read(format)),
    meta: { changesNothing: true },
  });
  const copy = useMutation({
    async mutationFn() {
      const text = await read("markdown");
      try {
        await navigator.clipboard.writeText(text);
        toast.success("Copied, ready for a pull request.");
      } catch {
        toast.error("The browser did not allow copying. Download the Markdown instead.");
      }
    },
    meta: { changesNothing: true },
  });
  const trigger = (
    <Button pending={download.isPending || copy.isPending}>
      Export <ChevronDown />
    </Button>
  );
  return (
    <DropdownMenu trigger={trigger}>
      <MenuItem icon={Copy} onSelect={() => copy.mutate()}>
        Copy Markdown
      </MenuItem>
      <MenuItem icon={Download} onSelect={() => download.mutate("markdown")}>
        Download Markdown
      </MenuItem>
      <MenuItem icon={Download} onSelect={() => download.mutate("csv")}>
        Download CSV
      </MenuItem>
    </DropdownMenu>
  );
}
