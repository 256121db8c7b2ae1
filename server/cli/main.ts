import { Command, CommanderError } from "commander";
import { describeFullDisk, errorMessage, isMusterError, MusterError } from "@/server/core/errors";
import { readEnvironment } from "@/server/platform/environment";
import { isInsideAgentCommand } from "@/server/platform/processes";
import * as agents from "./commands/agents";
import * as artifacts from "./commands/artifacts";
import * as baseline from "./commands/baseline";
import * as budget from "./commands/budget";
import * as categorize from "./commands/categorize";
import * as changes from "./commands/changes";
import * as check from "./commands/check";
import * as comment from "./commands/comment";
import * as compare from "./commands/compare";
import * as control from "./commands/control";
import * as db from "./commands/db";
import * as doctor from "./commands/doctor";
import * as findings from "./commands/findings";
import * as grades from "./commands/grades";
import * as leaderboard from "./commands/leaderboard";
import * as mcp from "./commands/mcp";
import * as measure from "./commands/measure";
import * as merge from "./commands/merge";
import * as model from "./commands/model";
import * as optimize from "./commands/optimize";
import * as permission from "./commands/permission";
import * as price from "./commands/price";
import * as questions from "./commands/questions";
import * as reliability from "./commands/reliability";
import * as resume from "./commands/resume";
import * as run from "./commands/run";
import * as runs from "./commands/runs";
import * as schedule from "./commands/schedule";
import * as serve from "./commands/serve";
import * as share from "./commands/share";
import * as steer from "./commands/steer";
import * as token from "./commands/token";
import * as types from "./commands/types";
import * as usage from "./commands/usage";
import * as user from "./commands/user";
import * as webhook from "./commands/webhook";
import * as worker from "./commands/worker";
import { EXIT, printError } from "./output";

const COMMANDS = [
  serve,
  worker,
  doctor,
  db,
  check,
  types,
  run,
  runs,
  agents,
  findings,
  comment,
  control,
  resume,
  questions,
  changes,
  merge,
  steer,
  permission,
  model,
  price,
  mcp,
  measure,
  artifacts,
  categorize,
  grades,
  baseline,
  compare,
  leaderboard,
  reliability,
  usage,
  budget,
  optimize,
  share,
  schedule,
  webhook,
  token,
  user,
];

const FOOTER = `
Exit status: 0 success, 1 the work failed, 2 bad input (nothing started), 3 not finished.
"muster <command> --help" describes a command.`;

function buildProgram(): Command {
  const program = new Command("muster")
    .description("Runs multi-agent workflow scripts durably, and makes them reliable.")
    .option("--json", "print exactly one JSON document on standard output")
    .option("--project <dir>", "the project's folder, or its name with --server (default: the git root)")
    .option("--server <url>", "work on a remote server, with the token in MUSTER_TOKEN")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .addHelpText("after", FOOTER)
    .exitOverride()
    .hook("preAction", (_program, command) => refuseAgents(command));
  for (const command of COMMANDS) command.register(program);
  return program;
}

function refuseAgents(command: Command): void {
  if (["check", "types"].includes(command.name()) || !isInsideAgentCommand(readEnvironment())) return;
  throw new MusterError("forbidden", "An agent of a workflow cannot start, approve or change Muster's work.");
}

function report(error: unknown): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return EXIT.success;
    const cause = error.code === "commander.help" ? "Name a command." : error.message.replace(/^error: /, "");
    printError({ code: "invalid-input", message: `${cause} (see "muster --help")` });
    return EXIT.badInput;
  }
  if (isMusterError(error)) {
    printError({ code: error.code, message: error.message, line: error.line });
    return EXIT.badInput;
  }
  printError({ code: "internal", message: describeFullDisk(error) ?? errorMessage(error) });
  return EXIT.failed;
}

// A reader that has seen enough, such as `head`, closes the pipe.
process.stdout.on("error", () => process.exit());

buildProgram()
  .parseAsync()
  .catch((error: unknown) => (process.exitCode = report(error)));
