import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { GitHubClient, readRepository } from "@/server/pull-requests/github-client";
import { postComment } from "@/server/pull-requests/post-comment";
import { startGitHub } from "@/test/support/github";
import { workflowMd } from "@/test/support/measurements";
import { callTool, startModelServer, submitAnswer } from "@/test/support/model-server";
import { git, scratchFolder, scratchRepository, writeFiles } from "@/test/support/scratch";

const ACTION = parse(fs.readFileSync("action.yml", "utf8"));
const REVIEW = fs.readFileSync("examples/github/review-pull-request.js", "utf8");

/** Does with action.yml what a runner does with a composite action. */
async function runAction(
  given: Record<string, string>,
  job: { cwd: string; variables: Record<string, string> },
) {
  const values = { "github.token": "ghs_actions" };
  const fill = (text = "") =>
    text.replace(/\$\{\{ (.+?) \}\}/g, (_all, name) => {
      expect(Object.keys(values), "an expression that this test does not know").toContain(name);
      return values[name];
    });
  for (const [name, input] of Object.entries(ACTION.inputs))
    values[`inputs.${name}`] = given[name] ?? fill(input.default);
  const folder = scratchFolder({ summary: "" });
  const files = {
    GITHUB_OUTPUT: path.join(folder, "output"),
    GITHUB_STEP_SUMMARY: path.join(folder, "summary"),
  };
  let [log, status] = ["", 0];
  for (const step of ACTION.runs.steps) {
    if (status !== 0) break;
    expect(step).toMatchObject({ shell: "bash", run: expect.not.stringContaining("${{") });
    fs.writeFileSync(files.GITHUB_OUTPUT, "");
    const own = Object.fromEntries(Object.entries(step.env).map(([name, value]) => [name, fill(value)]));
    const env = { ...job.variables, ...files, GITHUB_ACTION_PATH: process.cwd(), ...own };
    const child = spawn("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], {
      cwd: job.cwd,
      env,
    });
    onTestFinished(() => void child.kill());
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
    [status] = await once(child, "close");
    for (const [, name, value] of fs.readFileSync(files.GITHUB_OUTPUT, "utf8").matchAll(/^(.+?)=(.*)$/gm))
      values[`steps.${step.id}.outputs.${name}`] = value;
  }
  const output = (name: string) => fill(ACTION.outputs[name].value);
  return { status, log, output, summary: fs.readFileSync(files.GITHUB_STEP_SUMMARY, "utf8") };
}

/** Reads the file, and reports each line that ends in a comment such as `// high: Title`. */
function reviewer({ prompt, turn, toolResults }) {
  if (turn === 1) return callTool("read_file", { path: /^The file: (.+)$/m.exec(prompt)[1] });
  const findings = toolResults[0].output.split("\n").flatMap((text, index) => {
    const [, severity, title] = /\/\/ (low|high): (.+)/.exec(text) ?? [];
    return title ? { line: index + 1, severity, title, description: "It goes wrong.", fix: "Mend it." } : [];
  });
  return submitAnswer({ findings });
}

async function setUp() {
  const [model, github] = [await startModelServer(reviewer), await startGitHub()];
  const author = scratchRepository({
    ".claude/workflows/review-pull-request.js": REVIEW,
    "workflow.md": workflowMd("`true`"),
  });
  const remote = scratchFolder();
  git(remote, "clone", "--bare", author, ".");
  git(author, "switch", "--create", "feature");
  const push = (files: Record<string, string>) => {
    writeFiles(author, files);
    git(author, "add", "--all");
    git(author, "commit", "--message", "Push");
    git(author, "push", remote, "HEAD:refs/pull/7/head");
  };

  const [runner, cache] = [scratchFolder(), scratchFolder()];
  const [cwd, temp] = [path.join(runner, "shop"), path.join(runner, "temp")];
  /** A job on a fresh machine, which has the base branch and what the last job saved of Muster's data folder. */
  async function job(inputs: Record<string, string>) {
    for (const folder of [cwd, temp]) fs.rmSync(folder, { recursive: true, force: true });
    git(runner, "clone", `file://${remote}`, cwd);
    fs.cpSync(cache, path.join(temp, "muster"), { recursive: true });
    writeFiles(temp, {
      "event.json": JSON.stringify({ pull_request: { number: 7, base: { ref: "main" } } }),
    });
    // A step has the token only when action.yml gives it.
    const aboutGitHub = { ...github.variables, GITHUB_TOKEN: undefined };
    const variables = {
      ...{
        PATH: process.env.PATH,
        HOME: scratchFolder(),
        RUNNER_TEMP: temp,
        ...model.variables,
        ...aboutGitHub,
      },
      ...{ GITHUB_EVENT_PATH: path.join(temp, "event.json"), GITHUB_SERVER_URL: "https://github.invalid" },
    };
    const ended = await runAction(
      { workflow: "review-pull-request", comment: "true", ...inputs },
      { cwd, variables },
    );
    fs.rmSync(cache, { recursive: true });
    fs.cpSync(path.join(temp, "muster"), cache, { recursive: true });
    return ended;
  }
  const reviewed = () =>
    model.requests
      .splice(0)
      .flatMap(({ prompt, turn }) => (turn === 1 ? /^The file: (.+)$/m.exec(prompt)[1] : []));
  return { github, push, job, reviewed, cwd, author };
}

describe("the Action", () => {
  it("reviews two pushes: the second pays for its file, updates the comment and fails the gate", async () => {
    const { github, push, job, reviewed, cwd, author } = await setUp();
    const inputs = {
      "fail-on": "high",
      args: JSON.stringify({ note: "'; touch ran; $(touch ran) `touch ran`" }),
    };
    push({
      "cart.js": "round(total); // low: Rounds twice\nlog(cart); // low: Logs the whole cart\n",
      "stock.js": "count--; // low: Can go below zero\n",
    });
    const first = await job(inputs);
    expect(first.status, first.log).toBe(0);
    expect(reviewed().sort()).toEqual(["cart.js", "stock.js"]);
    expect(github.comments).toMatchObject([{ body: expect.stringContaining("3 open findings (3 new)") }]);

    github.add("Thanks, I will mend these.");
    push({
      "cart.js":
        "\n\nlog(cart); // low: Logs the whole cart\nrun(query); // high: @everyone can inject | SQL\n",
    });
    const second = await job({ ...inputs, "sarif-file": "out/muster.sarif" });
    expect(second.status, second.log).toBe(1);
    expect(second.log).toContain("The gate failed. 1 open finding is high or worse.");
    expect(reviewed()).toEqual(["cart.js"]);
    expect(second.output("status")).toBe("completed");
    expect(JSON.parse(second.output("findings"))).toEqual({ total: 3, new: 1, fixed: 1 });

    expect(github.comments).toHaveLength(2);
    const { body } = github.comments[0];
    expect(body).toMatch(
      /New \(1\)[^#]*#L4[^#]*can inject \\\| SQL[^]*Still open \(2\)[^]*Fixed \(1\)[^#]*Rounds twice/,
    );
    expect(body).toContain(
      `(https://github.invalid/acme/shop/blob/${git(author, "rev-parse", "HEAD")}/cart.js#L3)`,
    );
    expect(body).not.toContain("@everyone");
    expect(body).toContain(second.summary.trim());
    expect(second.summary).toContain("1 new, 1 fixed");
    expect(
      JSON.parse(fs.readFileSync(path.join(cwd, "out/muster.sarif"), "utf8")).runs[0].results,
    ).toHaveLength(3);
    expect(git(cwd, "status", "--porcelain")).toBe("?? out/");
  });

  it("measures, and only warns when a fork's token cannot comment", async () => {
    const { github, job } = await setUp();
    const measured = await job({
      command: "measure",
      workflow: "workflow.md",
      runs: "1",
      "github-token": "ghs_fork",
    });
    expect(measured.status, measured.log).toBe(0);
    expect(measured.log).toMatch(/^::warning::The comment was not posted.*fork/m);
    expect([measured.summary, github.comments]).toEqual([expect.stringContaining("1 of 1 passed"), []]);
  });

  it("comments under its own key on a change that made a workflow less reliable, and fails", async () => {
    const { github, push, job } = await setUp();
    const client = new GitHubClient(readRepository(github.variables), github.variables, () => {});
    await postComment(client, { pullRequest: 7, key: "post\n", text: "Of a job without a key" });
    await postComment(client, { pullRequest: 7, key: "post\nnode 22", text: "Of the last push" });
    push({ "workflow.md": workflowMd("`false`") });
    const compared = await job({ command: "compare", workflow: "workflow.md", "comment-key": "node 22" });
    expect([compared.status, compared.output("verdict")], compared.log).toEqual([1, "regressed"]);
    expect(github.comments).toMatchObject([
      { body: expect.stringContaining("Of a job without a key") },
      { body: expect.stringMatching(/: regressed[^]*```diff/) },
    ]);
  });

  it("has every input that the example workflows use", () => {
    const examples = fs.readdirSync("examples/github").filter((name) => name.endsWith(".yml"));
    const used = examples
      .flatMap((name) => Object.values(parse(fs.readFileSync(`examples/github/${name}`, "utf8")).jobs))
      .flatMap(({ steps }) => steps.filter(({ uses }) => uses.includes("/muster@")));
    expect(used).toHaveLength(examples.length);
    expect(Object.keys(ACTION.inputs)).toEqual(
      expect.arrayContaining(used.flatMap((step) => Object.keys(step.with))),
    );
  });
});
