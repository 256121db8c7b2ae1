import { toast } from "sonner";
import type { ApiOutputs } from "@/app/_client/trpc";

const READING_MS = 15_000;

export function toastSaved({ path, warnings }: ApiOutputs["workflows"]["save"]): void {
  if (warnings.length === 0) toast.success(`Saved ${path}`);
  else toast.warning(`Saved ${path}`, { description: warnings.join(" "), duration: READING_MS });
}
