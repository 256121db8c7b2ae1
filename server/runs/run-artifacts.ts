import { z } from "zod";
import { storedObject } from "@/server/core/stored";

const trial = { measurementId: z.string(), index: z.number() };

/** Gives a run the folder MUSTER_ARTIFACTS. */
export const runArtifactsSchema = storedObject({
  /** The trial that keeps what the run leaves there. All the runs of that trial share one folder. */
  keptBy: storedObject(trial).nullable(),
  /** Trials whose artifacts the run finds there, each in its `folder`, which may be empty text for the top. */
  copies: z.array(storedObject({ ...trial, folder: z.string() })).default([]),
  /** Files of the project that the run finds there, in `inputs`, by their paths from the project's root. */
  inputs: z.array(z.string()).optional(),
});
