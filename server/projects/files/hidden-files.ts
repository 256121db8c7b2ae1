import { z } from "zod";
import { storedObject } from "@/server/core/stored";

/** The files and folders that an agent's file tools neither show nor change, such as those that grade it. */
export const hiddenFilesSchema = storedObject({
  /** From the project's root. They may lead through symlinks. */
  paths: z.array(z.string()),
  globs: z.array(z.string()),
});
export type HiddenFiles = z.infer<typeof hiddenFilesSchema>;
