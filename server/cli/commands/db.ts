import path from "node:path";
import type { Command } from "commander";
import { plain, printAnswer } from "@/server/cli/output";
import { MusterError } from "@/server/core/errors";
import { count } from "@/server/core/text/text";
import { sqliteFile } from "@/server/platform/database";
import { readEnvironment } from "@/server/platform/environment";
import { openPlatform, type Platform } from "@/server/platform/platform";

export function register(program: Command): void {
  const database = program.command("db").description("back the database up, or move it to PostgreSQL");
  database
    .command("backup")
    .description("write a consistent copy of the database to a SQLite file, while work goes on")
    .argument("<file>", "a new file")
    .action((file: string, _flags: object, command: Command) =>
      withPlatform(command, async (platform) => {
        const { backUp } = await import("@/server/database/back-up");
        const backup = await backUp(platform, path.resolve(file));
        printAnswer(backup, () =>
          plain(`Wrote ${backup.file} (${count(backup.bytes, "byte")}).\n${secretNote(platform)}`),
        );
      }),
    );
  database
    .command("move")
    .description("copy the SQLite database into the empty PostgreSQL one that MUSTER_DATABASE_URL names")
    .option("--from <file>", "a backup to restore (default: the data folder's database)")
    .action(({ from }: { from?: string }, command: Command) =>
      withPlatform(command, async (platform) => {
        const { moveToPostgres } = await import("@/server/database/move-to-postgres");
        const move = await moveToPostgres(platform, path.resolve(from ?? sqliteFile(platform.env)));
        const text = `Copied ${count(move.rows, "row")} from ${move.file}, which is still there. Keep MUSTER_DATABASE_URL set from now on.`;
        printAnswer(move, () => plain(`${text}\n${secretNote(platform)}`));
      }),
    );
}

/** With no session, which could write to a database that has to stay empty. */
async function withPlatform(command: Command, use: (platform: Platform) => Promise<void>): Promise<void> {
  if (command.optsWithGlobals<{ server?: string }>().server !== undefined)
    throw new MusterError("invalid-input", '"db" works on this machine only. Leave out --server.');
  const platform = await openPlatform(readEnvironment());
  await use(platform).finally(() => platform.db.$disconnect());
}

function secretNote({ env }: Platform): string {
  const secret = env.variables.MUSTER_SECRET ? "MUSTER_SECRET" : path.join(env.home, "secret.key");
  return `Stored provider keys can be read only with the installation's secret, so keep that too: ${secret}.`;
}
