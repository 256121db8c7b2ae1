import { setMaxListeners } from "node:events";
import type { Command } from "commander";
import { drive } from "@/server/cli/foreground";
import { onFirstSignal } from "@/server/cli/on-signal";
import { type Session, withSession } from "@/server/cli/session";
import { readEnvironment } from "@/server/platform/environment";
import { OpenCodeCourier } from "@/server/runtimes/opencode-courier";

const LEAVING_SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

export function register(program: Command): void {
  program
    .command("mcp")
    .description("serve the workflow tools to a coding agent, as an MCP server on standard input and output")
    .action((_flags: object, command: Command) =>
      withSession(command, {}, (session) =>
        serve(session, command.optsWithGlobals<{ server?: string }>().server),
      ),
    );
}

async function serve(session: Session, server = ""): Promise<void> {
  const { local } = session;
  const projectId = (): Promise<string> => session.projectId();
  const { variables } = readEnvironment();
  if (local) {
    const { serveStdio } = await import("@/server/api/mcp-stdio");
    const leaving = watchForLeaving();
    const courier = new OpenCodeCourier(variables, session.api.runtimes, leaving.signal);
    await serveStdio(local, { projectId, leaving, courier, drive: (id) => drive(local, id, leaving.signal) });
  } else {
    const { relayStdio } = await import("@/server/api/mcp-relay");
    const remote = { server, token: variables.MUSTER_TOKEN?.trim() ?? "", projectId: await projectId() };
    const leaving = watchForLeaving();
    await relayStdio(remote, leaving, new OpenCodeCourier(variables, session.api.runtimes, leaving.signal));
  }
  process.stdin.destroy();
}

/** Ctrl-C here is meant for the coding agent, so like every other way of leaving it hands work back unstopped. */
function watchForLeaving(): AbortController {
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  const leave = (): void => leaving.abort();
  process.stdin.once("end", leave).once("error", leave);
  onFirstSignal(LEAVING_SIGNALS, leave);
  return leaving;
}
