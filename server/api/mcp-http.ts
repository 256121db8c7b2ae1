import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { ErrorCode } from "@/server/core/errors";
import { asSessionRef, outsideSessionId, REPORTS_TO } from "@/server/core/sessions/outside-session";
import type { Context, Platform } from "@/server/platform/platform";
import { chooseProject } from "@/server/projects/choose-project";
import { authenticate } from "@/server/team/authenticate";
import { idInput } from "@/server/workflow-tools/define-tool";
import { readerOf } from "@/server/workflow-tools/work";
import { callWorkflowTool } from "@/server/workflow-tools/workflow-tools";
import { createMcpServer } from "./mcp-server";

const PROJECT_ARGUMENT = {
  project: { type: "string", description: "The project's name. Needed only if the server has several" },
};

/** Stateless Streamable HTTP: every request gets a server of its own, which acts with its token's role. */
export async function handleMcp(platform: Platform, request: Request): Promise<Response> {
  // Leaving the cookie out means that no page in a signed-in browser can call a tool.
  const authorization = request.headers.get("authorization") ?? "";
  const actor = await authenticate(platform, new Headers({ authorization }));
  if (!actor) {
    const message =
      "Send a valid API token as Authorization: Bearer <token>. Create one in Settings, API tokens.";
    return refuse(401, "unauthenticated", message, { "www-authenticate": 'Bearer realm="Muster"' });
  }
  if (request.method !== "POST") {
    return refuse(405, "invalid-input", "This server keeps no streams or sessions. Use POST.", {
      allow: "POST",
    });
  }

  const ctx = { ...platform, actor };
  const fixedProject = new URL(request.url).searchParams.get("project") || undefined;
  const server = await createMcpServer(ctx, {
    sharedArguments: fixedProject === undefined ? PROJECT_ARGUMENT : {},
    async call(name, { project, ...input }, _signal, meta) {
      const projectId = await projectOfCall(ctx, fixedProject ?? project, input.id);
      const ref = asSessionRef(meta?.[REPORTS_TO]);
      const sessionId = ref && outsideSessionId({ personId: actor.id, ref });
      return callWorkflowTool(ctx, { projectId, sessionId, signal: request.signal }, name, input);
    },
  });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request);
  } finally {
    await server.close();
  }
}

/** The project that is named; else the one that the call's id belongs to; else the only one. */
async function projectOfCall(ctx: Context, named: unknown, id: unknown): Promise<string> {
  const isNamed = typeof named === "string" && named !== "";
  const workId = idInput.safeParse(id).data;
  if (!isNamed && workId !== undefined) return (await readerOf(workId).find(ctx.db, workId)).projectId;

  const where = "in the project argument, or as ?project= in the server's address";
  return chooseProject(ctx.db, isNamed ? named : undefined, where);
}

function refuse(status: number, code: ErrorCode, message: string, headers: Record<string, string>): Response {
  return Response.json({ error: { code, message } }, { status, headers });
}
