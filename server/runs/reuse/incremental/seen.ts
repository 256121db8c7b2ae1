/** What an answer rests on, as stored with its call. Contents are kept as hashes. */
import { z } from "zod";
import { opaque, storedObject } from "@/server/core/stored";

const briefingSchema = storedObject({
  runtime: z.string(),
  model: z.string().nullable(),
  /** For a fork, the agent whose conversation it went on from. */
  sourceId: z.string().optional(),
  profile: z.string(),
  tools: z.string(),
  instructionFiles: z.string(),
  /** What only a worker knows: the tools that MCP servers offer, and Muster's own words to every agent. */
  offer: z.string(),
});
/** All that an agent is given besides its call. */
export type Briefing = z.infer<typeof briefingSchema>;

export const READ_TOOLS = ["read_file", "list_files", "search_files"] as const;

const readSchema = storedObject({
  tool: z.enum(READ_TOOLS),
  /** As the tool took it, with a path that is relative to the agent's folder. */
  input: opaque,
  hash: z.string(),
  isError: z.boolean(),
});
export type Read = z.infer<typeof readSchema>;

const declaredSchema = storedObject({
  globs: z.array(z.string()),
  hash: z.string(),
  /** Each file's path and hash, to name the one that changed. Null when they are too many to keep. */
  files: z.array(z.tuple([z.string(), z.string()])).nullable(),
});
export type Declared = z.infer<typeof declaredSchema>;

export const seenSchema = storedObject({
  briefing: briefingSchema,
  /** The files that `cache.files` named. */
  declared: declaredSchema.nullable(),
  reads: z.array(readSchema),
  /** What it did whose result cannot be checked, such as "ran a command". Declared files stand in for that. */
  unchecked: z.string().nullable(),
  /** Why its answer can never be taken. */
  doubt: z.string().nullable(),
  /** The agent's folder, if its answer names it. */
  folder: z.string().nullable(),
  /** While it works: a hash of the files' stamps when it began, which must outlast a crash. */
  stamp: z.string().optional(),
});
export type Seen = z.infer<typeof seenSchema>;
