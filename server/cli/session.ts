import type { Command } from "commander";
import type { ApiRouter } from "@/server/api/router";
import { isMusterError, MusterError } from "@/server/core/errors";
import { readEnvironment } from "@/server/platform/environment";
import { type Context, openPlatform } from "@/server/platform/platform";
import { closeTraces } from "@/server/platform/traces/traces";
import { ownerActor } from "@/server/team/owner";
import { describeCause, mayPass, unwrap } from "./outlast";
import { EXIT, printError } from "./output";
import { sendWebhooksSince } from "./send-webhooks";

export type Api = ReturnType<ApiRouter["createCaller"]>;

/** How a command reaches Muster. The same procedures serve it on this machine's database and on a remote server. */
export interface Session {
  api: Api;
  /** Null with --server, where the server's workers do the work. */
  local: Context | null;
  /** Registers the project on first use. */
  projectId(): Promise<string>;
  /** Set once the command has work that outlives it, so that no error leaves its id unsaid. */
  workId?: string;
}

interface SessionOptions {
  /** The command waits for the work that it starts, and so does that work itself. */
  drivesOwnWork?: boolean;
}

export async function withSession(
  command: Command,
  options: SessionOptions,
  use: (session: Session) => Promise<void>,
): Promise<void> {
  const { server, project } = command.optsWithGlobals<{ server?: string; project?: string }>();
  if (server !== undefined)
    return useSession(await (await import("./remote-session")).remoteSession(server, project), use);

  const platform = await openPlatform(readEnvironment());
  const startedAt = new Date();
  try {
    const ctx = { ...platform, ...options, actor: await ownerActor(platform) };
    await useSession(await localSession(ctx, project), use);
    await sendWebhooksSince(platform, startedAt);
  } catch (error) {
    throw unwrap(error);
  } finally {
    await closeTraces(platform);
    await platform.db.$disconnect();
  }
}

/** For a command that needs the database itself, and so cannot work with --server. */
export function withLocalContext(command: Command, use: (ctx: Context) => Promise<void>): Promise<void> {
  if (command.optsWithGlobals<{ server?: string }>().server !== undefined) {
    throw new MusterError(
      "invalid-input",
      `"${command.name()}" works on this machine only. Leave out --server.`,
    );
  }
  return withSession(command, {}, async ({ local }) => {
    if (local) await use(local);
  });
}

async function localSession(ctx: Context, folder: string | undefined): Promise<Session> {
  const [{ apiRouter }, { projectForFolder }] = await Promise.all([
    import("@/server/api/router"),
    import("@/server/projects/add-project"),
  ]);
  const projectId = async (): Promise<string> =>
    (await projectForFolder(ctx, folder ?? process.cwd(), folder !== undefined)).id;
  return { api: apiRouter.createCaller(ctx), local: ctx, projectId };
}

async function useSession(session: Session, use: (session: Session) => Promise<void>): Promise<void> {
  try {
    await use(session);
  } catch (thrown) {
    const { workId: id } = session;
    if (id === undefined) throw thrown;
    const error = unwrap(thrown);
    const isPassing = mayPass(error);
    const code = isMusterError(error) ? error.code : isPassing ? "unavailable" : "internal";
    const message = `${describeCause(error)}\nThe work is kept. Take it up with: muster wait ${id}`;
    printError({ code, message, id });
    process.exitCode = isPassing ? EXIT.notFinished : isMusterError(error) ? EXIT.badInput : EXIT.failed;
  }
}
