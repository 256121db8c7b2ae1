import { text } from "node:stream/consumers";
import { loopbackServer } from "./loopback-server";

const ACTIONS_BOT = { login: "github-actions[bot]", type: "Bot" };
const TOKENS = {
  /** As a job gets it with `pull-requests: write`. */
  ghs_actions: { user: ACTIONS_BOT, mayWrite: true },
  /** As a job gets it for a pull request from a fork. */
  ghs_fork: { user: ACTIONS_BOT, mayWrite: false },
  ghp_personal: { user: { login: "maintainer", type: "User" }, mayWrite: true },
};

export interface Fault {
  method: string;
  status: number;
  message: string;
  headers?: Record<string, string>;
  /** The request is carried out, and only its reply is lost. */
  isCarriedOut?: boolean;
  /** Until then, any further request is noted in `violations`. */
  quietForMs?: number;
}

/** GitHub's API for the comments of pull request 7 of acme/shop, which refuses what GitHub documents that it refuses. */
export async function startGitHub() {
  const comments: { id: number; html_url: string; body: string; user: object }[] = [];
  const faults: Fault[] = [];
  const calls: string[] = [];
  const violations: string[] = [];
  let quietUntil = 0;
  const add = (body: string, user: object = { login: "someone", type: "User" }) => {
    const id = 1000 + comments.length;
    comments.push({ id, html_url: `https://github.invalid/acme/shop/pull/7#issuecomment-${id}`, body, user });
    return comments.at(-1);
  };

  function answer(method: string, url: URL, headers, input: string): [number, unknown, object?] {
    const token = TOKENS[/^Bearer (.+)$/.exec(headers.authorization ?? "")?.[1]];
    const notForApps: [number, unknown] = [403, { message: "Resource not accessible by integration" }];
    if (!headers["user-agent"])
      return [403, { message: "Please make sure your request has a User-Agent header" }];
    if (!token) return [401, { message: "Bad credentials" }];
    if (url.pathname === "/user") return token.user.type === "Bot" ? notForApps : [200, token.user];

    const isList = /^\/(repos\/acme\/shop|repositories\/42)\/issues\/7\/comments$/.test(url.pathname);
    const edited = comments.find(({ id }) => url.pathname === `/repos/acme/shop/issues/comments/${id}`);
    if (isList && method === "GET") {
      const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 30));
      const page = Number(url.searchParams.get("page") ?? 1);
      const link = (to: number, rel: string) =>
        `<${url.origin}/repositories/42/issues/7/comments?per_page=${size}&page=${to}>; rel="${rel}"`;
      const links = [
        page > 1 && link(page - 1, "prev"),
        page * size < comments.length && link(page + 1, "next"),
      ];
      return [
        200,
        comments.slice((page - 1) * size, page * size),
        { link: links.filter(Boolean).join(", ") },
      ];
    }
    if (!(isList && method === "POST") && !(edited && method === "PATCH"))
      return [404, { message: "Not Found" }];
    if (!token.mayWrite) return notForApps;
    const { body } = JSON.parse(input);
    const complaint = !body
      ? "Body cannot be blank"
      : [...body].length > 65_536 && "Body is too long (maximum is 65536 characters)";
    if (complaint)
      return [422, { message: "Validation Failed", errors: [{ field: "body", message: complaint }] }];
    return edited ? [200, Object.assign(edited, { body })] : [201, add(body, token.user)];
  }

  const server = await loopbackServer(async (request, response) => {
    const { method, headers } = request;
    const url = new URL(request.url, server.url);
    const input = await text(request);
    calls.push(`${method} ${url.pathname}`);
    if (Date.now() < quietUntil) violations.push(`${method} ${url.pathname} came while rate limited`);
    const fault = faults[0]?.method === method ? faults.shift() : undefined;
    if (fault?.isCarriedOut) answer(method, url, headers, input);
    if (fault?.quietForMs) quietUntil = Date.now() + fault.quietForMs;
    const [status, body, more] = fault
      ? [fault.status, { message: fault.message }, fault.headers]
      : answer(method, url, headers, input);
    response.writeHead(status, { "content-type": "application/json", ...more }).end(JSON.stringify(body));
  });
  const variables = {
    GITHUB_API_URL: server.url,
    GITHUB_REPOSITORY: "acme/shop",
    GITHUB_TOKEN: "ghs_actions",
  };
  return { variables, comments, add, faults, calls, violations };
}
