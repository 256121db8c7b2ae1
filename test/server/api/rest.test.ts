import Ajv from "ajv/dist/2020";
import addFormats from "ajv-formats";
import { expect, it } from "vitest";
import { handleRest } from "@/server/api/rest/handle-rest";
import { REQUESTS_PER_MINUTE } from "@/server/api/rest/rate-limit";
import { updateProject } from "@/server/projects/update-project";
import { UNREGISTERED_OWNER } from "@/server/team/owner";
import { createToken } from "@/server/team/tokens";
import { workflowMd } from "@/test/support/measurements";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { script, setUpRuns } from "@/test/support/runs";

const FILES = {
  ".claude/workflows/demo.js": script(`
    const said = await agent("greet " + args.name);
    return { said, findings: [{ file: "notes.txt", line: 1, severity: "High", title: "Rude" }] };`),
  "notes.txt": "Go away.\n",
  "post/workflow.md": workflowMd("echo posted"),
};
const DEMO = { workflow: "demo", args: { name: "Ada" } };

/** Every answer is checked against what the OpenAPI document says of its operation. */
async function setUpRest(variables = {}) {
  const setUp = await setUpRuns({ files: FILES, variables });
  const { ctx } = setUp;
  const newToken = async (role = "member") =>
    (await createToken({ ...ctx, actor: UNREGISTERED_OWNER }, { role })).token;
  const token = await newToken();
  const send = (path: string, init = {}) => handleRest(ctx, new Request(`http://muster/api/v1${path}`, init));
  const document = await (await send("/openapi.json")).json();
  const ajv = addFormats(new Ajv({ strict: false }));

  async function call(request: string, body?: unknown, headers = {}) {
    const [method, address] = request.split(" ");
    const response = await send(address, {
      method,
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const json = await response.json();
    const pattern = address.split("?")[0].replace(/(run|measurement)_\w+/, "{id}");
    const responses = document.paths[pattern]?.[method.toLowerCase()]?.responses;
    if (responses) {
      const { schema } = responses[response.ok ? response.status : "default"].content["application/json"];
      expect(ajv.validate({ ...schema, components: document.components }, json), ajv.errorsText()).toBe(true);
    }
    return { status: response.status, json, headers: response.headers };
  }
  return { ...setUp, call, send, newToken };
}

describeOnEachDatabase("the REST API", (databaseVariables) => {
  it("starts, decides, lists and reads runs and measurements", async () => {
    const { call, finish, project } = await setUpRest(await databaseVariables());
    const created = await call("POST /runs", { ...DEMO, project: project.slug, approve: true });
    const { id } = created.json;
    expect([created.status, created.headers.get("location")]).toEqual([201, `/api/v1/runs/${id}`]);
    const asTheCliPrintsIt = await finish(id);
    expect(asTheCliPrintsIt).toMatchObject({ status: "completed", result: { said: "re: greet Ada" } });
    expect((await call(`GET /runs/${id}`)).json).toEqual(asTheCliPrintsIt);
    expect((await call(`GET /runs/${id}/agents`)).json).toMatchObject([{ answer: "re: greet Ada" }]);
    expect((await call(`GET /runs/${id}/findings`)).json).toMatchObject([{ severity: "high", state: "new" }]);

    const declined = (await call("POST /runs", { workflow: ".claude/workflows/demo.js" })).json.id;
    expect((await call(`POST /runs/${declined}/decline`)).json.status).toBe("declined");
    expect(await call(`POST /runs/${declined}/approve`)).toMatchObject({ status: 409 });

    const capped = (
      await call("POST /runs", { workflow: { script: script("await agent('a'); await agent('b');") } })
    ).json.id;
    await call(`POST /runs/${capped}/approve`, { options: { maxAgents: 1 } });
    expect((await finish(capped)).status).toBe("paused");
    expect((await call(`POST /runs/${capped}/stop`)).json.status).toBe("stopped");
    await call(`POST /runs/${capped}/resume`, { options: { maxAgents: 2 } });
    expect((await finish(capped)).status).toBe("completed");

    const asking = {
      workflow: { script: script("return ask('How many?', { choices: [1, 2] });") },
      approve: true,
    };
    const asked = (await finish((await call("POST /runs", asking)).json.id)).id;
    expect((await call(`GET /runs/${asked}/questions`)).json).toMatchObject([{ question: "How many?" }]);
    await call(`POST /runs/${asked}/answer`, { value: 2 });
    expect((await finish(asked)).result).toBe(2);

    const first = await call("GET /runs?limit=2");
    const last = await call(`GET ${/^<\/api\/v1(.+)>; rel="next"$/.exec(first.headers.get("link"))[1]}`);
    expect([...first.json, ...last.json].map((run) => run.id)).toEqual([asked, capped, declined, id]);
    expect(last.headers.get("next-cursor")).toBeNull();
    expect((await call("GET /runs?status=declined")).json).toHaveLength(1);

    const measurement = (await call("POST /measurements", { workflow: "post", runs: 1 })).json.id;
    await call(`POST /measurements/${measurement}/approve`);
    await expect
      .poll(async () => (await call(`GET /measurements/${measurement}`)).json.status)
      .toBe("completed");
    expect((await call("GET /measurements")).json).toMatchObject([{ id: measurement, passed: 1 }]);
    expect((await call("GET /leaderboard")).json).toMatchObject([{ id: measurement, rank: 1 }]);
    expect((await call("GET /usage?by=workflow,day")).json).toMatchObject([
      { workflow: "demo", costUsd: null },
    ]);
    expect((await call("GET /usage?by=team")).json.error.message).toContain("Choose among person");
    expect((await call("GET /reliability?workflow=demo")).json).toMatchObject([{ workflow: "demo" }]);
    expect((await call("GET /projects")).json).toMatchObject([{ id: project.id }]);
  });

  it("starts one run for one Idempotency-Key, however often and however fast it comes", async () => {
    const { ctx, call } = await setUpRest(await databaseVariables());
    const key = { "idempotency-key": "build-7" };
    expect((await call("POST /runs", { workflow: "misspelled" }, key)).status).toBe(404);

    const answers = await Promise.all([1, 2, 3, 4].map(() => call("POST /runs", DEMO, key)));
    const [{ id }, ...others] = await ctx.db.run.findMany();
    expect(others).toEqual([]);
    expect(answers).toMatchObject(answers.map(() => ({ status: 201, json: { id } })));
    expect(answers.filter(({ headers }) => headers.has("idempotent-replayed"))).toHaveLength(3);
    expect((await call("POST /runs", { ...DEMO, args: "other" }, key)).json.error.code).toBe("conflict");

    await ctx.db.idempotencyKey.updateMany({ data: { createdAt: new Date(Date.now() - 25 * 3_600_000) } });
    expect((await call("POST /runs", DEMO, key)).json.id).not.toBe(id);
  });
});

it("refuses a bad REST request with its cause, and starts nothing", async () => {
  const { ctx, call, send, project } = await setUpRest();
  await updateProject(ctx, { id: project.id, settings: { requireSecondApprover: true } });
  const deep = `{"workflow":"demo","args":${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
  for (const [request, body, status, cause] of [
    ["POST /runs", "{workflow", 400, "not JSON"],
    ["POST /runs", "[]", 400, "expected object"],
    ["POST /runs", {}, 400, "Give a workflow"],
    ["POST /runs", { ...DEMO, options: { maxCost: 1 } }, 400, "maxCost"],
    ["POST /runs", { ...DEMO, project: "other" }, 404, project.slug],
    ["POST /runs", { workflow: { script: "export const meta = {" } }, 400, "ine 1"],
    ["POST /runs", { workflow: "../outside.js" }, 404, "no script"],
    ["POST /runs", deep, 413, "nested"],
    ["POST /runs", { ...DEMO, approve: true }, 403, "other than the proposer"],
    ["GET /runs?limit=201", undefined, 400, "limit"],
    ["GET /runs?cursor=run_gone", undefined, 400, "cursor"],
    ["GET /runs/run_gone", undefined, 404, "no run"],
    ["DELETE /runs/run_gone", undefined, 405, "Use GET"],
    ["GET /run", undefined, 404, "openapi.json"],
  ]) {
    const answer = await call(request, body, { "idempotency-key": "k" });
    expect
      .soft([answer.status, answer.json.error?.message], request)
      .toEqual([status, expect.stringContaining(cause)]);
  }
  expect((await send("/runs", { headers: { cookie: "any=thing" } })).status).toBe(401);
  expect(await ctx.db.run.count()).toBe(0);
});

it("limits each token's REST requests apart", async () => {
  const { call, newToken } = await setUpRest();
  for (let sent = 1; sent < REQUESTS_PER_MINUTE; sent++) await call("GET /none");
  expect((await call("GET /projects")).headers.get("ratelimit-remaining")).toBe("0");
  const refused = await call("GET /projects");
  expect([refused.status, refused.json.error.code]).toEqual([429, "rate-limited"]);
  expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(0);
  expect(
    (await call("GET /projects", undefined, { authorization: `Bearer ${await newToken()}` })).status,
  ).toBe(200);
});
