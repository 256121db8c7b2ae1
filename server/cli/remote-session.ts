import path from "node:path";
import { createTRPCUntypedClient, httpLink, isTRPCClientError } from "@trpc/client";
import { type ApiRouter, loadProcedures } from "@/server/api/router";
import { errorMessage, MusterError } from "@/server/core/errors";
import { readEnvironment } from "@/server/platform/environment";
import { git, gitRoot } from "@/server/platform/git";
import { proxiedFetch } from "@/server/platform/proxies";
import type { Api, Session } from "./session";

export async function remoteSession(server: string, projectName: string | undefined): Promise<Session> {
  const token = readEnvironment().variables.MUSTER_TOKEN?.trim();
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new MusterError(
      "invalid-input",
      `--server needs an address like https://muster.example.com, not "${server}".`,
    );
  }
  if (!token || !/^[\x21-\x7e]+$/.test(token)) {
    throw new MusterError(
      "unauthenticated",
      "--server needs a token in MUSTER_TOKEN. Create one in Settings, API tokens.",
    );
  }
  const api = await remoteApi(server, token);
  return { api, local: null, projectId: () => findRemoteProject(api, projectName) };
}

/** The router's procedures as plain functions, like a local caller's, that go over HTTP. */
async function remoteApi(server: string, token: string): Promise<Api> {
  const url = `${server.replace(/\/+$/, "")}/api/trpc`;
  const client = createTRPCUntypedClient({
    links: [
      httpLink({
        url,
        fetch: proxiedFetch(readEnvironment().variables),
        headers: { authorization: `Bearer ${token}` },
      }),
    ],
  });
  const api: Record<string, Record<string, unknown>> = {};
  for (const [name, { _def }] of Object.entries(await loadProcedures())) {
    const [group = "", verb = ""] = name.split(".");
    (api[group] ??= {})[verb] = (input: unknown) =>
      client[_def.type === "query" ? "query" : "mutation"](name, input).catch((error: unknown) => {
        throw toMusterError(server, error);
      });
  }
  return api as Api;
}

function toMusterError(server: string, error: unknown): MusterError {
  const data = isTRPCClientError<ApiRouter>(error) ? error.data : undefined;
  if (!data)
    return new MusterError(
      "unavailable",
      `${server} did not answer as a Muster server: ${errorMessage(error)}`,
    );
  const fallback =
    data.httpStatus === 401 ? "unauthenticated" : data.httpStatus < 500 ? "invalid-input" : "unavailable";
  return new MusterError(data.musterCode ?? fallback, errorMessage(error), data.line);
}

/** The project that --project names; else the one with this folder, this folder's origin, or its name. */
async function findRemoteProject(api: Api, given: string | undefined): Promise<string> {
  const projects = await api.projects.list();
  const folder =
    given === undefined ? ((await gitRoot(process.cwd())) ?? process.cwd()) : path.resolve(given);
  const origin = await git(folder, ["remote", "get-url", "origin"]).catch(() => null);
  const project =
    projects.find(({ id, slug, name }) => given !== undefined && [id, slug, name].includes(given)) ??
    projects.find((candidate) => candidate.path === folder) ??
    projects.find(
      ({ gitUrl }) => gitUrl !== null && origin !== null && repositoryOf(gitUrl) === repositoryOf(origin),
    ) ??
    projects.find(({ name }) => name === path.basename(folder));
  if (project) return project.id;
  const known = projects.map(({ slug }) => slug).join(", ") || "none yet";
  throw new MusterError(
    "not-found",
    `The server has no project for ${given ?? folder}. Name one with --project: ${known}.`,
  );
}

/** The SSH and HTTPS spellings of one repository come out the same. */
function repositoryOf(gitUrl: string): string {
  return gitUrl
    .trim()
    .replace(/^(\w+:\/\/)?([^@/]+@)?/, "")
    .replace(":", "/")
    .replace(/(\.git)?\/*$/, "");
}
