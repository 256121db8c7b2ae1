import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { saveServer } from "@/server/models/provider-settings";
import { SecretMask, secretsAmong } from "@/server/platform/secret-mask";
import { updateProject } from "@/server/projects/update-project";
import { agentBench } from "@/test/support/agent";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { callTool } from "@/test/support/model-server";

const OWN = {
  MUSTER_SECRET: "dummy-secret-0123456789",
  MUSTER_LOCAL_KEY: "dummy-local-1",
  MUSTER_TOKEN: "dummy-token-1",
  MUSTER_ANYTHING_NEW: "dummy-new-1",
  INNGEST_SIGNING_KEY: "dummy-inngest-1",
  INNGEST_POSTGRES_URI: "postgres://inngest:dummy-password-1@127.0.0.1/inngest",
};
const USERS = { ANTHROPIC_API_KEY: "dummy-anthropic-1" };

test("a workflow's commands get the user's variables, and Muster's secrets only by name", async () => {
  const { ctx, project, directory, measure } = await setUpMeasuring({ variables: { ...OWN, ...USERS } });
  const note = (file: string) => `env | grep -E 'dummy|^MUSTER_HOME' | cut -d= -f1 | sort > ${file}`;
  const seen = (file: string) => fs.readFileSync(path.join(directory, file), "utf8").trim().split("\n");
  const markdown = workflowMd(note("trial"), {
    "Setup Command": note("setup"),
    "Verify Command": note("verify"),
  });

  await measure(markdown, { runs: 1 });
  for (const file of ["setup", "trial", "verify"])
    expect(seen(file)).toEqual(["ANTHROPIC_API_KEY", "MUSTER_HOME"]);

  await updateProject(ctx, { id: project.id, settings: { grants: { variables: ["MUSTER_TOKEN"] } } });
  await measure(markdown, { runs: 1 });
  expect(seen("trial")).toEqual(["ANTHROPIC_API_KEY", "MUSTER_HOME", "MUSTER_TOKEN"]);
});

test("a request that names one of Muster's secrets is refused with the remedy", async () => {
  const { propose } = await setUpMeasuring({ variables: OWN, worker: false });
  const markdown = workflowMd("GET http://127.0.0.1:1/?key=${MUSTER_SECRET}");

  await expect(propose(markdown)).rejects.toThrow(/MUSTER_SECRET.*granted/);
});

test("what a command prints or reports is stored without known secrets", async () => {
  const { ctx, measure } = await setUpMeasuring({ variables: USERS });
  const report = `printf '{"type":"failure","message":"bad %s"}\\n' "$ANTHROPIC_API_KEY" >> "$MUSTER_EVENTS"`;
  await measure(workflowMd(`echo "key $ANTHROPIC_API_KEY"; ${report}; exit 1`), { runs: 1 });
  const { agentMessage, agentCall, trial, run, taskOutput } = ctx.db;
  const tables = [agentMessage, agentCall, trial, run, taskOutput];
  const stored = JSON.stringify(await Promise.all(tables.map((table) => table.findMany())));

  expect(stored).toContain("key [masked ANTHROPIC_API_KEY]");
  expect(stored).not.toContain(USERS.ANTHROPIC_API_KEY);
});

test("a criterion that forbids a key fails the trial that prints it, without showing it", async () => {
  const { measure } = await setUpMeasuring({ variables: USERS });
  const criteria = { "Success Criteria": '- Output does not contain "dummy-anthropic"' };
  const { trials } = await measure(workflowMd('echo "key $ANTHROPIC_API_KEY"', criteria), { runs: 1 });

  expect(trials).toMatchObject([{ outcome: "failed", reason: expect.stringContaining("key [masked") }]);
  expect(JSON.stringify(trials)).not.toContain(USERS.ANTHROPIC_API_KEY);
});

test("an agent reads secrets masked, and can edit around a mask but never write one", async () => {
  const original = `KEY=${USERS.ANTHROPIC_API_KEY}\nLAB=dummy-stored-1\nPORT=1\n`;
  const bench = await agentBench(
    ({ turn, toolResults }) =>
      [
        callTool("read_file", { path: ".env" }),
        callTool("write_file", { path: ".env", content: toolResults[0]?.output }),
        callTool("shell", { command: "echo 'LAB=[masked lab key]' > .env" }),
        callTool("edit_file", { path: ".env", old_string: "PORT=1", new_string: "PORT=2" }),
      ][turn - 1] ?? "Done",
    { ".env": original },
    USERS,
  );
  await saveServer(bench.ctx, {
    provider: "lab",
    url: bench.model.variables.MUSTER_LOCAL_URL,
    key: "dummy-stored-1",
  });
  const { messages } = await bench.run({ access: "shell" });
  const last = bench.model.requests.at(-1);

  expect(last.toolResults.map(({ output }) => output)).toEqual([
    expect.stringMatching(/KEY=\[masked ANTHROPIC_API_KEY\][^]*LAB=\[masked lab key\]/),
    expect.stringContaining("Nothing was done"),
    expect.stringContaining("Nothing was done"),
    expect.stringContaining("Edited"),
  ]);
  expect(JSON.stringify([last.body, messages])).not.toContain("dummy-");
  expect(fs.readFileSync(path.join(bench.directory, ".env"), "utf8")).toBe(original.replace("=1\n", "=2\n"));
});

test("ordinary words, numbers and paths under a secret's name are left alone", () => {
  const mask = new SecretMask(
    secretsAmong({
      DB_PASSWORD: "postgres",
      MAX_TOKEN: "100000000",
      GOOGLE_APPLICATION_CREDENTIALS: "/srv/app/account.json",
      AUTH_URL: "http://localhost:3000",
      MUSTER_DATABASE_URL: "postgresql://muster:muster@db/muster",
    }),
  );
  const text = "postgres muster 100000000 /srv/app/account.json http://localhost:3000";

  expect(mask.text(text)).toBe(text);
  expect(mask.text("at postgresql://muster:muster@db/muster.")).toBe("at [masked MUSTER_DATABASE_URL].");
});

test("an address's password is masked decoded too, and so are second and fallback keys", () => {
  const mask = new SecretMask(
    secretsAmong({
      MUSTER_DATABASE_URL: "postgresql://muster:dummy%40pass%2F1@db/muster",
      INNGEST_SIGNING_KEY_FALLBACK: "dummy-older-1",
      API_KEY_2: "dummy-second-1",
    }),
  );
  expect(mask.text("dummy@pass/1 dummy-older-1 dummy-second-1")).toBe(
    "[masked MUSTER_DATABASE_URL] [masked INNGEST_SIGNING_KEY_FALLBACK] [masked API_KEY_2]",
  );
});

test("a secret is masked as it is, in JSON and in an address", () => {
  const secrets = fc.string({ minLength: 4, unit: "grapheme-ascii" }).map((middle) => `k-1${middle}z9`);
  fc.assert(
    fc.property(secrets, (secret) => {
      const printed = [secret, JSON.stringify(secret), encodeURIComponent(secret)].join(" ");
      const masked = new SecretMask(secretsAmong({ A_KEY: secret })).text(printed);
      expect(masked).toBe('[masked A_KEY] "[masked A_KEY]" [masked A_KEY]');
    }),
    { seed: 1 },
  );
});
