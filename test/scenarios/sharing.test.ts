import { expect, it } from "vitest";
import { deleteRun } from "@/server/runs/delete-run";
import { badRequest } from "@/test/support/model-server";
import { setUpRuns } from "@/test/support/runs";
import { sharing } from "@/test/support/shares";

it("shows a summary by default, and masks keys and paths in the details that a person opts into", async () => {
  const shaped = `sk-${"dummy0".repeat(5)}`;
  const secrets = [shaped, "plain-arg-value", "plain-model-key", "plain-env-value", "plain-granted-value"];
  const { ctx, directory, propose, finish } = await setUpRuns({
    variables: { MUSTER_LOCAL_KEY: secrets[2], DEPLOY_TOKEN: secrets[4] },
    files: { ".env": `DB_PASSWORD=${secrets[3]}\n` },
    respond: ({ prompt }) =>
      prompt.startsWith("Refuse")
        ? badRequest(`Private refusal of ${secrets[1]}`)
        : `Private answer: ${secrets.join(" and ")} in ${directory}/src/a.ts and /home/someone/notes`,
  });
  const body = `log("Private log " + args.note);
const first = await agent("Private prompt " + args.note + " " + args.apiKey);
await agent("Refuse", { label: "try " + args.apiKey, phase: "Use " + args.note });
return { first };`;
  const args = { note: shaped, apiKey: secrets[1], other: "Private arg" };
  const run = await finish((await propose(body, { args, approve: true })).id);
  const { shares, open } = sharing(ctx);

  const summary = await open(await shares.create({ subjectId: run.id }));
  expect(summary.content).toMatchObject({
    status: "partial",
    reason: "1 of 2 agents failed",
    calls: [{ label: "Agent 1" }, { label: "try [secret]", phase: "Use [secret]", status: "failed" }],
    details: null,
  });
  expect(summary.text).not.toContain("Private");

  const preview = await shares.preview({ subjectId: run.id, details: true });
  const detailed = await open(await shares.create({ subjectId: run.id, details: true }));
  expect(detailed.content).toEqual(preview);
  const answer = `Private answer: ${Array(5).fill("[secret]").join(" and ")} in ./src/a.ts and [path]`;
  expect(detailed.content.details).toMatchObject({
    result: { value: { first: answer } },
    page: [
      { texts: [{ text: { value: "Private prompt [secret] [secret]" } }, { text: { value: answer } }] },
      { texts: [{ title: "Prompt" }, { text: { value: expect.stringContaining("refusal of [secret]") } }] },
    ],
  });
  for (const hidden of [...secrets, directory, "Private log", "Private arg", run.id, ctx.actor.name])
    expect(summary.text + detailed.text).not.toContain(hidden);
});

it("lists every live link, and answers alike for one that is revoked, expired, or has lost its run", async () => {
  const { ctx, run } = await setUpRuns();
  const { shares, open, expire } = sharing(ctx);
  const [kept, doomed] = [await run("return 1;"), await run("return 2;")];
  const [revoked, expired, orphaned, live] = await Promise.all(
    [kept, kept, doomed, kept].map(({ id }) => shares.create({ subjectId: id })),
  );
  const listed = async () => (await shares.list()).map(({ url }) => url).sort();
  expect(await listed()).toEqual([revoked, expired, orphaned, live].map(({ url }) => url).sort());
  for (const link of [revoked, expired, orphaned]) expect((await open(link)).status).toBe(200);

  await shares.revoke({ id: revoked.id });
  await expire(expired);
  await deleteRun(ctx, { id: doomed.id });

  const unknown = await open({ url: `${live.url}0` });
  expect(unknown.status).toBe(404);
  for (const link of [revoked, expired, orphaned]) expect(await open(link)).toEqual(unknown);
  expect(await listed()).toEqual([live.url]);
  expect((await open(live)).status).toBe(200);
});
