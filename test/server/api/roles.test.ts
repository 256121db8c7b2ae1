import path from "node:path";
import { describe, expect, it } from "vitest";
import { OPERATIONS } from "@/server/api/rest/operations";
import { loadProcedures } from "@/server/api/router";
import { hasRole, type Role, ROLES } from "@/server/core/team/actor";
import { WORKFLOW_TOOLS } from "@/server/workflow-tools/workflow-tools";
import { commandLine } from "@/test/support/cli";
import { postJson, startDashboard } from "@/test/support/dashboard";
import { scrubbedVariables } from "@/test/support/platform";
import { listRoutes } from "@/test/support/routes";
import { script } from "@/test/support/runs";
import { scratchFolder, scratchRepository } from "@/test/support/scratch";
import { bearer, testApi } from "@/test/support/team";

/** By the lowest role that may call them. A new procedure is one more name here. */
const PROCEDURES = byName({
  viewer: `
    findings.code findings.comment findings.export findings.list findings.tables
    measurements.artifact
    measurements.baseline measurements.baselines measurements.compare measurements.csv measurements.exportComparison
    measurements.failures measurements.files measurements.get measurements.latest measurements.leaderboard
    measurements.list measurements.nameOf measurements.plan measurements.runFailures measurements.watch
    changes.cleaning changes.count changes.diff changes.list
    merges.diff merges.get merges.list merges.plan merges.watch
    measurements.output
    models.choices
    optimizations.defaultModels
    optimizations.catalog optimizations.diff optimizations.get optimizations.list optimizations.plan optimizations.watch
    overview.amongRuns overview.team
    projects.list
    runs.adjacent runs.agent runs.agentDiff runs.agents runs.changes runs.detail runs.diff runs.feed runs.filterChoices runs.get runs.inbox
    runs.questions runs.step
    runs.list runs.log runs.plan runs.refresh runs.resultExcerpt runs.retryOf runs.script runs.startable runs.watch
    runtimes.confirmReport runtimes.dueReport runtimes.dueReports runtimes.list runtimes.permissionRequests
    schedules.get schedules.list schedules.occurrences
    sessions.changes sessions.list sessions.watch sessions.workflowTool
    shares.list shares.preview
    team.audit team.me team.members
    tokens.list
    usage.budgets usage.csv usage.realRuns usage.report
    workers.fleet
    workflows.check workflows.diff workflows.get workflows.list workflows.renameWarning workflows.versionText
    workflows.versions`,
  member: `
    findings.dismiss findings.reopen
    projects.refs measurements.compareCommits
    measurements.addExample measurements.approve measurements.correctCategory measurements.decline
    measurements.importBaseline measurements.preview measurements.propose measurements.saveBaseline measurements.settle
    measurements.stop measurements.verifyAgain measurements.askModel measurements.review measurements.saveCase
    changes.adopt changes.clean
    merges.adopt merges.approve merges.decline merges.patch merges.propose merges.push merges.stop
    optimizations.adopt optimizations.approve optimizations.decline optimizations.propose optimizations.reject
    optimizations.dropModels optimizations.stop
    overview.filesDiff
    runs.answer
    runs.approve runs.cancelAgent runs.decline runs.delete runs.dryRun runs.propose runs.resume runs.stop
    runs.retryAgent runs.steerAgent
    runtimes.decidePermission
    schedules.add schedules.pause schedules.remove schedules.resume schedules.runNow
    sessions.change sessions.delete sessions.retry sessions.send sessions.startWorkflow sessions.stop sessions.withdraw
    shares.create shares.revoke
    tokens.create tokens.revoke
    workflows.delete workflows.save workflows.update`,
  admin: `
    models.removePrice models.removeProvider models.saveServer models.setAlias models.setCeiling models.setDefault
    models.setKey models.setLimits models.setPrice models.setPriceList models.settings models.test
    projects.add projects.remove projects.update
    sessions.setWorkflowTool
    team.changeRole team.invitations team.invite team.recover team.removeMember team.revokeInvitation
    usage.removeBudget usage.setBudget
    webhooks.add webhooks.list webhooks.remove webhooks.rename webhooks.test`,
});

const TOOLS = byName({
  viewer: `
    workflow_baseline workflow_check workflow_compare workflow_failures workflow_leaderboard workflow_list
    workflow_agents workflow_findings workflow_result workflow_status workflow_wait`,
  member:
    "workflow_measure workflow_merge workflow_optimize workflow_propose workflow_resume workflow_save workflow_stop",
  admin: "",
});

const REST_OPERATIONS = byName({
  viewer: `getLeaderboard getMeasurement getReliability getRun getUsage
    listBudgets listAgents listFindings listMeasurements listProjects listQuestions listRuns`,
  member: `
    answerQuestion approveMeasurement approveRun createMeasurement createRun declineMeasurement declineRun resumeRun
    stopMeasurement stopRun`,
  admin: "",
});

/** The status with no credentials, then with any role. */
const DASHBOARD_PAGE = [307, 200];
const OTHER_ROUTES: Record<string, number[]> = {
  "/": [307, 307],
  "/settings": [307, 307],
  "/sign-in": [200, 307],
  "/join/[secret]": [200, 200],
  "/s/[token]": [404, 404],
  "/s/[token]/data": [404, 404],
  "/s/[token]/artifact": [404, 404],
  "/api/artifacts/[id]": [401, 404],
  "/api/auth/[...action]": [404, 404],
  "/api/health": [200, 200],
  "/api/mcp": [401, 405],
  "/api/metrics": [401, 200],
  "/api/trpc/[trpc]": [401, 404],
  "/api/v1/[[...path]]": [401, 404],
};

function byName(names: Record<Role, string>): Record<string, Role> {
  return Object.fromEntries(
    ROLES.flatMap((role) => (names[role].match(/\S+/g) ?? []).map((name) => [name, role])),
  );
}

const SCRIPT = script("return 1;");

/** One input that most procedures accept. Its ids name nothing, so a call that is let in changes next to nothing. */
function inputFor(procedure: string, projectId: string, runId: string) {
  const missing = "run_missing";
  const ids = ["id", "runId", "callId", "stepId", "entryId", "subjectId", "beforeId", "afterId"].map(
    (key) => [key, missing],
  );
  const takesSource = /\.(propose|preview|nameOf)$|^schedules\.add$/.test(procedure);
  const special: Record<string, object> = {
    "projects.add": { location: path.join(scratchFolder(), "missing") },
    "findings.code": { findingId: "missing" },
    "findings.comment": { beforeId: undefined },
    "findings.dismiss": { findingId: "missing", reason: "None" },
    "findings.reopen": { findingId: "missing" },
    "changes.diff": { branch: "missing" },
    "measurements.compareCommits": { base: "missing", head: "missing" },
    "runs.dryRun": { id: runId },
    "runs.refresh": { ids: [runId] },
  };
  return {
    ...{ ...Object.fromEntries(ids), projectId, name: "missing", path: ".openchamber/workflows/missing.js" },
    workflow: takesSource ? { name: "missing" } : "missing",
    ...{ script: SCRIPT, baseHash: "", before: "", after: "", text: "", format: "csv", cron: "0 0 * * *" },
    ...{ role: "viewer", isOn: false, round: 1, index: 1, holds: true, indexes: [1], category: "TIMING" },
    ...special[procedure],
  };
}

async function setUp() {
  const server = await startDashboard({ args: ["--no-worker"] });
  const project = await server.call("projects.add", { location: scratchRepository(), name: "Demo" });
  const proposal = { projectId: project.id, workflow: { script: SCRIPT } };
  const run = await server.call("runs.propose", proposal);
  const measurement = await server.call("measurements.propose", proposal);
  await server.call("runs.decline", { id: run.id });
  const callers: { role: Role | null; headers: Record<string, string> }[] = [{ role: null, headers: {} }];
  for (const role of ROLES)
    callers.push({ role, headers: bearer((await server.call("tokens.create", { role })).token) });
  return { url: server.url, projectId: project.id, runId: run.id, measurementId: measurement.id, callers };
}
type Scene = Awaited<ReturnType<typeof setUp>>;

function expected(role: Role | null, lowest: Role) {
  if (role === null) return "unauthenticated";
  return hasRole({ role }, lowest) ? "let in" : "forbidden";
}

/** A refused input shows nothing about a role, unless a lower role was turned away with the same input. */
function outcomeOf(status: number, lowest: Role) {
  if (status === 401) return "unauthenticated";
  if (status === 403) return "forbidden";
  return status >= 500 || (status === 400 && lowest === "viewer") ? `status ${status}` : "let in";
}

async function walkProcedures({ url, projectId, runId, callers }: Scene) {
  for (const [name, lowest] of Object.entries(PROCEDURES)) {
    const input = inputFor(name, projectId, runId);
    const address = `${url}/api/trpc/${name}`;
    const isStream = (await loadProcedures())[name]._def.type === "subscription";
    for (const { role, headers } of callers) {
      const response = isStream
        ? await fetch(`${address}?input=${encodeURIComponent(JSON.stringify(input))}`, { headers })
        : await postJson(address, input, headers);
      const text = await response.text();
      // A stream has sent its 200 by the time it fails.
      const status = Number(/"httpStatus":(\d+)/.exec(text)?.[1] ?? response.status);
      expect
        .soft(outcomeOf(status, lowest), `${name} as ${role}: ${text.slice(0, 200)}`)
        .toBe(expected(role, lowest));
    }
  }
}

async function walkTools({ url, runId, measurementId, callers }: Scene) {
  const inputs: Record<string, object> = {
    workflow_check: { script: SCRIPT },
    workflow_save: { script: SCRIPT },
    workflow_propose: { name: "missing" },
    workflow_optimize: { workflow: "missing" },
  };
  const statuses = { forbidden: 403, "invalid-input": 400, internal: 500 };
  const reliability = /baseline|compare|leaderboard|measure/;
  const saveBaseline = ["workflow_baseline", "member", { action: "save", id: measurementId }] as const;
  for (const [name, lowest, given] of [...Object.entries(TOOLS), saveBaseline]) {
    const input = given ?? inputs[name] ?? (reliability.test(name) ? { name: "missing" } : { id: runId });
    const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
    for (const { role, headers } of callers) {
      const accept = "application/json, text/event-stream";
      const response = await postJson(`${url}/api/mcp`, message, { ...headers, accept });
      const text = await response.text();
      const status = statuses[JSON.parse(text).result?.structuredContent?.error?.code] ?? response.status;
      expect
        .soft(outcomeOf(status, lowest), `${name} as ${role}: ${text.slice(0, 200)}`)
        .toBe(expected(role, lowest));
    }
  }
}

async function walkRest({ url, callers }: Scene) {
  const bodies = {
    createRun: { workflow: "missing" },
    createMeasurement: { workflow: "missing" },
    answerQuestion: { value: 1 },
  };
  for (const { name, method, path } of OPERATIONS) {
    const body = method === "GET" ? undefined : JSON.stringify(bodies[name] ?? {});
    for (const { role, headers } of callers) {
      const response = await fetch(`${url}/api/v1${path.replace("{id}", "missing")}`, {
        method,
        headers,
        body,
      });
      expect
        .soft(
          outcomeOf(response.status, REST_OPERATIONS[name]),
          `${name} as ${role}: ${await response.text()}`,
        )
        .toBe(expected(role, REST_OPERATIONS[name]));
    }
  }
}

async function walkRoutes({ url, callers }: Scene) {
  for (const { pattern, isInDashboard } of [
    ...listRoutes(),
    { pattern: "/api/health", isInDashboard: false },
  ]) {
    const statuses = OTHER_ROUTES[pattern] ?? (isInDashboard ? DASHBOARD_PAGE : undefined);
    expect(statuses, `Add ${pattern} to OTHER_ROUTES`).toBeDefined();
    const address = pattern.replace("[project]", "demo").replace(/\[.+\]/, "missing");
    for (const { role, headers } of callers) {
      const response = await fetch(url + address, { headers, redirect: "manual" });
      const text = await response.text();
      expect.soft(response.status, `${pattern} as ${role}`).toBe(statuses[role === null ? 0 : 1]);
      if (role !== null) continue;
      expect.soft(text, `${pattern} names a project to a stranger`).not.toContain("Demo");
      if (isInDashboard) expect.soft(response.headers.get("location"), pattern).toMatch(/^\/sign-in/);
    }
  }
}

async function useTheCommandLine({ url, runId, callers }: Scene) {
  const as = (wanted: Role) => {
    const token = callers.find(({ role }) => role === wanted).headers.authorization.split(" ")[1];
    const muster = commandLine(scratchFolder(), scrubbedVariables({ MUSTER_TOKEN: token }));
    return async (...words: string[]) => (await muster(...words, "--server", url, "--project", "demo")).json;
  };
  expect(await as("viewer")("runs")).toContainEqual(expect.objectContaining({ id: runId }));
  expect(await as("viewer")("share", runId)).toMatchObject({ error: { code: "forbidden" } });
  expect((await fetch((await as("member")("share", runId)).url)).status).toBe(200);
}

describe("roles", () => {
  it("are stated here for every procedure, MCP tool and REST operation", async () => {
    expect(Object.keys(PROCEDURES).sort()).toEqual(Object.keys(await loadProcedures()).sort());
    expect(Object.keys(TOOLS).sort()).toEqual(WORKFLOW_TOOLS.map(({ name }) => name).sort());
    expect(Object.keys(REST_OPERATIONS).sort()).toEqual(OPERATIONS.map(({ name }) => name).sort());
  });

  it("hold on every procedure, MCP tool, REST operation and route, and a stranger has none", async () => {
    const scene = await setUp();
    await walkProcedures(scene);
    await walkTools(scene);
    await walkRest(scene);
    await walkRoutes(scene);
    await useTheCommandLine(scene);
  });
});

describe("a plan", () => {
  async function setUpTeam(settings: object = {}) {
    const api = await testApi();
    const owner = await api.createOwner();
    const member = (await api.addMember(owner, "member")).credentials;
    const { id: projectId } = (await api.call(owner, "projects.add", { location: scratchFolder() })).data;
    await api.call(owner, "projects.update", { id: projectId, settings });
    const propose = (by: Record<string, string>, proposal: object = {}) =>
      api.call(by, "runs.propose", { projectId, workflow: { script: SCRIPT }, ...proposal });
    return { ...api, owner, member, propose };
  }

  it("that two people decide at once has one winner, whom the other is told", async () => {
    const { ctx, call, owner, member, propose } = await setUpTeam();
    for (const rival of ["runs.approve", "runs.decline"]) {
      const { id } = (await propose(owner)).data;
      const answers = await Promise.all([call(owner, "runs.approve", { id }), call(member, rival, { id })]);

      expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
      const winner = answers[0].status === 200 ? "Test owner" : "Test member";
      expect(answers.find(({ error }) => error).error.message).toContain(winner);
      const where = { subjectId: id, action: { in: ["run.approve", "run.decline"] } };
      expect(await ctx.db.auditEntry.findMany({ where })).toMatchObject([{ actorName: winner }]);
    }
  });

  it("that needs a second approver is refused to its proposer, by any of their credentials", async () => {
    const { call, owner, member, propose } = await setUpTeam({ requireSecondApprover: true });
    const token = bearer((await call(owner, "tokens.create", { role: "admin" })).data.token);
    expect((await propose(owner, { approve: true })).status).toBe(403);
    const { id } = (await propose(token)).data;

    for (const proposer of [owner, token])
      expect((await call(proposer, "runs.approve", { id })).status).toBe(403);
    expect((await call(member, "runs.approve", { id })).data).toMatchObject({ decidedBy: "Test member" });
  });
});
