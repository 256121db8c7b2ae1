import { z } from "zod";

/** Which earlier answers a new run may take. They are no run options, since trials must stay independent. */
export const reuseOptionsSchema = z
  .object({
    /** A run's id. */
    from: z.string().trim().min(1).max(200),
    /** Labels, phases or ids of that run's agents, which are asked again. */
    redo: z.array(z.string().min(1).max(500)).max(500),
    incremental: z.boolean(),
  })
  .partial();
export type ReuseOptions = z.infer<typeof reuseOptionsSchema>;
