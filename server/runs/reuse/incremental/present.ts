import fs from "node:fs/promises";
import {
  type ProjectInstructions,
  readProjectInstructions,
} from "@/server/definitions/instructions/project-instructions";
import { knownSecrets } from "@/server/models/known-secrets";
import type { FileScope } from "@/server/projects/files/workspace-paths";
import { readConversation } from "@/server/runs/read-conversation";
import type { ReuseScope, WantedCall } from "@/server/runs/reuse/answer-finder";
import { briefingChange, briefingOf, needsWorktree } from "./briefing";
import { declaredChange, readDeclared } from "./declared-files";
import { describeChange, readAgain, resultHash } from "./reads";
import type { Read, Seen } from "./seen";

const DECLARE = "cache: { files } can declare what it depends on.";

/**
 * Compares what agents saw with the files of this moment. It makes each distinct read once, so it must serve only
 * calls that were asked before it was made: a later call may follow an agent that changed files.
 */
export class Present {
  private readonly known = new Map<string, Promise<unknown>>();

  constructor(
    private readonly scope: ReuseScope,
    private readonly signal: AbortSignal,
  ) {}

  /** Why the call cannot take an answer that rests on `seen`, or null when it can. */
  async objection(
    wanted: WantedCall,
    seen: Seen,
    conversationId: () => Promise<string>,
  ): Promise<string | null> {
    const { settings, worker } = this.scope;
    const globs = wanted.request.cache ? wanted.request.cache.files : undefined;
    if (seen.doubt !== null) return seen.doubt;
    if (seen.unchecked !== null && !globs) return `It ${seen.unchecked}, which cannot be checked. ${DECLARE}`;
    if (globs && JSON.stringify(globs) !== JSON.stringify(seen.declared?.globs))
      return "Its earlier answer was not given with these cache files.";

    const directory =
      worker && needsWorktree(settings, wanted) ? await worker.worktree() : this.scope.directory;
    if (seen.folder !== null && !(await this.foldersOf(directory)).includes(seen.folder))
      return "Its earlier answer names the folder that it worked in, which is another now.";
    const [{ text: projectInstructions }, offer] = await Promise.all([
      this.projectInstructions(directory),
      worker?.offer(wanted.profile) ?? seen.briefing.offer,
    ]);
    const change = briefingChange(
      seen.briefing,
      briefingOf(settings, wanted, { projectInstructions, offer }),
    );
    if (change !== null) return change;

    if (globs && seen.declared) {
      const now = this.once([directory, globs], () =>
        readDeclared(this.files(directory), globs, this.signal),
      );
      const fileChange = declaredChange(seen.declared, await now);
      if (fileChange !== null) return fileChange;
    }
    for (const read of seen.reads) {
      const now = await this.resultOf(read, directory);
      if (now.hash === read.hash) continue;
      return describeChange(read, now, async () =>
        readConversation(this.scope.platform.db, await conversationId()),
      );
    }
    return null;
  }

  /** Masked as for an agent, so that a changed secret, which no agent sees, changes nothing. */
  private resultOf(read: Read, directory: string) {
    return this.once([directory, read.tool, read.input], async () => {
      const secrets = await knownSecrets(this.scope.platform, this.scope.models);
      const { skillFolders } = await this.projectInstructions(directory);
      const { output, isError } = await readAgain(this.files(directory, skillFolders), read, this.signal);
      const result = { output: secrets.text(output), isError };
      return { ...result, hash: resultHash(result, await this.foldersOf(directory)) };
    });
  }

  private projectInstructions(workplace: string): Promise<ProjectInstructions> {
    const { worker, platform, settings, definitions: directory = workplace } = this.scope;
    if (worker) return worker.projectInstructions(workplace);
    return this.once([directory, "instructions"], () =>
      readProjectInstructions(platform.env, directory, {
        grants: settings.grants,
        isElsewhere: settings.ref !== undefined,
      }),
    );
  }

  private foldersOf(directory: string): Promise<string[]> {
    return this.once([directory, "names"], async () => [await fs.realpath(directory), directory]);
  }

  private files(directory: string, skillFolders?: string[]): FileScope {
    const { platform, settings } = this.scope;
    return { platform, workspace: { directory, skillFolders, grants: settings.grants } };
  }

  private once<Result>(question: unknown[], ask: () => Promise<Result>): Promise<Result> {
    const key = JSON.stringify(question);
    const result = this.known.get(key) ?? ask();
    this.known.set(key, result);
    return result as Promise<Result>;
  }
}
