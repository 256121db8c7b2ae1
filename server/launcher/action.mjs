// The steps of action.yml. Plain JavaScript, because nothing is installed when the first one starts.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const MUSTER = path.join(import.meta.dirname, "muster.mjs");
const TEMP = process.env.RUNNER_TEMP ?? os.tmpdir();
const FLAGS = ["args", "model", "access", "max-cost", "max-agents", "runs", "min-rate", "fail-on", "project"];

/** @type {Record<string, string>} */
const FAILURES = {
  1: "The work failed, or missed its gate. The step summary has the details.",
  3: "The work did not finish: it awaits approval, or was paused or stopped. The step summary says which.",
};

/**
 * @typedef {object} Answer The fields of Muster's JSON that are read here.
 * @property {string} [id]
 * @property {string} [status]
 * @property {string} [verdict]
 * @property {string} [text]
 * @property {object | null} [findings]
 * @property {{ id: string, status: string }} [after]
 * @property {{ message: string } | null} [error]
 */

async function work() {
  const command = input("command") || "run";
  if (!["run", "measure", "compare"].includes(command))
    fail(`command is run, measure or compare, not "${command}".`);
  if (input("workflow") === "") fail("Name a workflow in the input workflow.");
  // A mistake in it is better found before any money is spent.
  isOn("comment");
  const { number, baseBranch } = pullRequest();
  // A measurement works on the project's own files.
  const ref = input("ref") || (command === "measure" ? "" : number && `pull/${number}/head`);
  const base = input("base") || (baseBranch && `origin/${baseBranch}`);
  if (command === "compare" && !(ref && base))
    fail("Outside a pull request, compare needs the inputs base and ref.");

  const { status, stdout, answer } = await muster([
    ...[command, "--yes", ...FLAGS.flatMap((name) => flag(name, input(name)))],
    ...(command === "compare" ? [...flag("base", base), ...flag("head", ref)] : flag("ref", ref)),
    ...(command === "run" && isOn("incremental") ? ["--incremental"] : []),
    ...["--", input("workflow")],
  ]);
  const subject = answer.after ?? answer;
  if (subject.id === undefined)
    fail(answer.error?.message ?? "Muster gave no answer. The log above has the cause.");
  const jsonFile = path.join(TEMP, `${subject.id}.json`);
  fs.writeFileSync(jsonFile, stdout);
  const outputs = {
    ...{ id: subject.id, status: subject.status, verdict: answer.verdict },
    ...{
      findings: JSON.stringify(answer.findings ?? null),
      "json-file": jsonFile,
      "exit-status": String(status),
    },
  };
  append(
    "GITHUB_OUTPUT",
    Object.entries(outputs)
      .map(([name, value = ""]) => `${name}=${value}\n`)
      .join(""),
  );
}

/** The gate comes last, so that a job which fails it has still said why. */
async function report() {
  const id = input("id");
  const { number } = pullRequest();
  const place = [`--pr=${number}`, ...flag("key", input("comment-key"))];
  const posted = isOn("comment") && number ? await muster(["comment", id, ...place]) : null;
  // A fork's token cannot comment, which says nothing about its code.
  if (posted?.answer.error) annotate("warning", `The comment was not posted. ${posted.answer.error.message}`);
  const { text, error } =
    posted?.status === 0 ? posted.answer : (await muster(["comment", id, "--print"])).answer;
  if (text === undefined) fail(`The summary could not be written. ${error?.message ?? ""}`);
  append("GITHUB_STEP_SUMMARY", `${text}\n`);

  const sarifFile = input("sarif-file");
  const sarif = sarifFile === "" ? null : await muster(["show", id, "--format=sarif"]);
  if (sarif?.answer.error) annotate("warning", `No SARIF was written. ${sarif.answer.error.message}`);
  if (sarif?.status === 0) {
    fs.mkdirSync(path.dirname(sarifFile), { recursive: true });
    fs.writeFileSync(sarifFile, sarif.stdout);
  }
  if (input("exit-status") !== "0") fail(FAILURES[input("exit-status")] ?? "The work failed.");
}

/**
 * @param {string[]} words
 * @returns {Promise<{ status: number, stdout: string, answer: Answer }>}
 */
async function muster(words) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("INPUT_"));
  const env = {
    // Each job has a machine of another name, and a project is known by its machine and folder.
    MUSTER_HOST_NAME: "github-actions",
    ...Object.fromEntries(inherited),
    MUSTER_HOME: path.resolve(input("data-dir") || (process.env.MUSTER_HOME ?? path.join(TEMP, "muster"))),
    ...(input("token") !== "" && { MUSTER_TOKEN: input("token") }),
  };
  // A line that a model wrote must not pass for a command to the runner.
  const resume = randomUUID();
  console.log(`::stop-commands::${resume}`);
  const child = spawn(process.execPath, [MUSTER, "--json", ...flag("server", input("server")), ...words], {
    env: /** @type {NodeJS.ProcessEnv} */ (/** @type {object} */ (env)),
    stdio: ["ignore", "pipe", "pipe"],
  });
  child.stderr.pipe(process.stdout, { end: false });
  let stdout = "";
  child.stdout.setEncoding("utf8").on("data", (/** @type {string} */ text) => (stdout += text));
  // A cancelled job stops its work, on a server too.
  const stop = () => child.kill("SIGINT");
  process.once("SIGINT", stop).once("SIGTERM", stop);
  await once(child, "close");
  console.log(`\n::${resume}::`);
  return { status: child.exitCode ?? 1, stdout, answer: stdout === "" ? {} : JSON.parse(stdout) };
}

function pullRequest() {
  const file = process.env.GITHUB_EVENT_PATH;
  /** @type {{ pull_request?: { number: number, base?: { ref: string } } }} */
  const event = file ? JSON.parse(fs.readFileSync(file, "utf8")) : {};
  const number = input("pull-request") || String(event.pull_request?.number ?? "");
  if (!/^\d*$/.test(number)) fail(`pull-request is a number, not "${number}".`);
  return { number, baseBranch: event.pull_request?.base?.ref ?? "" };
}

/** @param {string} name */
function input(name) {
  return process.env[`INPUT_${name.toUpperCase().replaceAll("-", "_")}`]?.trim() ?? "";
}

/** @param {string} name */
function isOn(name) {
  if (!/^(true|false|)$/i.test(input(name))) fail(`${name} is true or false, not "${input(name)}".`);
  return input(name).toLowerCase() === "true";
}

/**
 * One word, so that a value which starts with a dash is no flag of its own.
 * @param {string} name
 * @param {string} value
 */
function flag(name, value) {
  return value === "" ? [] : [`--${name}=${value}`];
}

/**
 * @param {string} variable
 * @param {string} text
 */
function append(variable, text) {
  const file = process.env[variable];
  if (file) fs.appendFileSync(file, text);
}

/**
 * @param {"warning" | "error"} level
 * @param {string} message
 */
function annotate(level, message) {
  console.log(`::${level}::${message.replace(/[%\r\n]/g, encodeURIComponent)}`);
}

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  annotate("error", message);
  process.exit(1);
}

await (process.argv[2] === "work" ? work() : report());
