import { OUTSIDE_RUNTIMES, type OutsideRuntime, PROGRAMS } from "@/server/core/agents/runtimes";
import { count } from "@/server/core/text/text";
import { findOrphanedJobs } from "@/server/jobs/find-jobs";
import { loadModelCatalog } from "@/server/models/catalog";
import { detectSandbox } from "@/server/platform/command-sandbox";
import { dialectOf, sqliteFile } from "@/server/platform/database";
import { git } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { NO_MODEL } from "@/server/runs/call-model";
import { findProgram } from "@/server/runtimes/find-program";
import { errorMessage } from "@/server/core/errors";
import type { OidcSettings } from "@/server/platform/oidc-settings";
import { publicUrl } from "@/server/platform/public-url";
import { discover } from "@/server/team/oidc/provider";
import { checkConnections } from "./check-connections";

export interface Check {
  name: string;
  /** A warning limits what Muster can do. A failure stops work that is set up to happen. */
  status: "ok" | "warning" | "failed";
  detail: string;
}

/** Looks at this machine's set-up. It calls no model. */
export async function diagnose(platform: Platform): Promise<Check[]> {
  const { env } = platform;
  const database = dialectOf(env) === "sqlite" ? `SQLite, ${sqliteFile(env)}` : "PostgreSQL";
  return [
    { name: "Node", status: "ok", detail: process.version },
    { name: "Data folder", status: "ok", detail: env.home },
    { name: "Database", status: "ok", detail: database },
    ...(await Promise.all([checkGit, checkSandbox, checkModel, checkWork].map((check) => check(platform)))),
    ...(await checkConnections(platform)),
    ...(env.oidc ? [await checkSignOn(platform, env.oidc)] : []),
    ...(await Promise.all(OUTSIDE_RUNTIMES.map((runtime) => checkProgram(platform, runtime)))),
  ];
}

async function checkGit({ env }: Platform): Promise<Check> {
  const version = await git(env.home, ["--version"]).catch(() => null);
  if (version !== null) return { name: "Git", status: "ok", detail: version.trim() };
  return { name: "Git", status: "warning", detail: "Not found. Install git to isolate agents in worktrees." };
}

async function checkSandbox({ env }: Platform): Promise<Check> {
  const { isActive, description } = await detectSandbox(env);
  return { name: "Sandbox", status: isActive ? "ok" : "warning", detail: description };
}

async function checkModel(platform: Platform): Promise<Check> {
  const models = await loadModelCatalog(platform);
  const { model } = models.resolve(models.defaultModel ?? undefined, models.defaultModel);
  if (model === null) return { name: "Model", status: "warning", detail: NO_MODEL };
  const problem = models.problemWith(model);
  if (problem) return { name: "Model", status: "failed", detail: problem };
  if (models.isPriced(model)) return { name: "Model", status: "ok", detail: model };
  return {
    name: "Model",
    status: "warning",
    detail: `${model}, which has no price, so no cost cap can bind it`,
  };
}

/** Nobody needs all three, so one that is absent is no fault unless a setting names it. */
async function checkProgram({ env }: Platform, runtime: OutsideRuntime): Promise<Check> {
  const { label: name, setting } = PROGRAMS[runtime];
  const { file, version, problem } = await findProgram(env, runtime);
  if (problem === null) return { name, status: "ok", detail: `${version}, ${file}` };
  return { name, status: env.variables[setting] ? "failed" : "warning", detail: problem };
}

async function checkSignOn(platform: Platform, settings: OidcSettings): Promise<Check> {
  const name = "Single sign-on";
  const { issuer, domains, role } = settings;
  try {
    await discover(settings);
  } catch (error) {
    return { name, status: "failed", detail: `${issuer} cannot be used: ${errorMessage(error)}` };
  }
  const joining =
    domains.length > 0
      ? `Addresses at ${domains.join(", ")} join as ${role}s`
      : "Only invited addresses join";
  const detail = `${issuer} answers. ${joining}. The redirect URI is ${await publicUrl(platform)}/api/auth/callback/oidc`;
  return { name, status: "ok", detail };
}

async function checkWork(platform: Platform): Promise<Check> {
  const { length } = await findOrphanedJobs(platform);
  if (length === 0) return { name: "Work", status: "ok", detail: "Nothing is waiting for a worker." };
  const detail = `${count(length, "job is", "jobs are")} waiting for a worker. Start "muster serve" or "muster worker".`;
  return { name: "Work", status: "warning", detail };
}
