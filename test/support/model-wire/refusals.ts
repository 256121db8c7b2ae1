import { refuseEchoes, type SentReplies } from "./echo-rules";
import { refuseTools, type Service } from "./schema-rules";
import type { ModelRequest } from "./script";

/** What other agent programs send is their own affair. */
const OTHER_PROGRAMS = /opencode|claude-cli|codex|qwen/i;

/** Why the real service would answer this request with 400, if it would. */
export function refusalOf(request: ModelRequest, sent: SentReplies) {
  if (OTHER_PROGRAMS.test(String(request.headers["user-agent"]))) return undefined;
  return refuseTools(serviceOf(request), request.tools) ?? refuseEchoes(request, sent);
}

/** Chat Completions is spoken by local servers, and by gateways to the hosted services. */
function serviceOf({ format, model }: ModelRequest): Service {
  if (format === "google") return "gemini";
  if (format === "anthropic" || model.includes("claude-")) return "anthropic";
  return format === "responses" || /gpt-\d/.test(model) ? "openai" : "local";
}
