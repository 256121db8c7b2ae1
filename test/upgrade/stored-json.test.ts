import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { messageSchema } from "@/server/core/agents/conversation";
import { figuresSchema } from "@/server/core/measurements/measurement-view";
import { projectSettingsSchema } from "@/server/core/project-settings";
import { agentRequestSchema, scriptProblemSchema } from "@/server/core/runs/script-schemas";
import { driftViewSchema } from "@/server/core/schedules/schedule-view";
import { entryBodySchema } from "@/server/core/sessions/session-view";
import { fromStored, opaque, storedText } from "@/server/core/stored";
import { actorSchema } from "@/server/core/team/actor";
import { provenModelsSchema } from "@/server/core/tuning/search-view";
import { measurementInputSchema, measurementSettingsSchema } from "@/server/measurements/find-measurement";
import { taskOutputSchema } from "@/server/measurements/task-output";
import { mergeProgressSchema, mergeRequestSchema } from "@/server/merges/find-merge";
import { progressSchema, storedOptionsSchema } from "@/server/optimizations/find-optimization";
import { branchDiffSchema } from "@/server/platform/git";
import { runSettingsSchema } from "@/server/runs/run-settings";
import { scheduleInputSchema, scheduleSettingsSchema } from "@/server/schedules/find-schedule";
import { draftSchema } from "@/server/sessions/draft";
import { topicsSchema, webhookEventSchema } from "@/server/webhooks/queue-event";
import { RELEASES } from "./restore";

/** By table and column, or by a column's name where it holds the same in every table. */
const SCHEMAS = {
  "AgentCall.requestJson": agentRequestSchema,
  "AgentMessage.bodyJson": messageSchema,
  "Measurement.figuresJson": figuresSchema,
  "Measurement.inputJson": measurementInputSchema,
  "Measurement.settingsJson": measurementSettingsSchema,
  "Merge.diffJson": branchDiffSchema,
  "Merge.progressJson": mergeProgressSchema,
  "Merge.requestJson": mergeRequestSchema,
  "Merge.settingsJson": runSettingsSchema,
  "Optimization.optionsJson": storedOptionsSchema,
  "Optimization.progressJson": progressSchema,
  "Optimization.provenJson": provenModelsSchema,
  "Project.settingsJson": projectSettingsSchema,
  "Round.diffJson": branchDiffSchema,
  "Run.errorJson": scriptProblemSchema,
  "Run.settingsJson": runSettingsSchema,
  "Schedule.driftJson": driftViewSchema,
  "Schedule.inputJson": scheduleInputSchema,
  "Schedule.settingsJson": scheduleSettingsSchema,
  "Session.actorJson": actorSchema,
  "SessionEntry.bodyJson": entryBodySchema,
  "TaskOutput.bodyJson": taskOutputSchema,
  "Webhook.topicsJson": topicsSchema,
  "WebhookDelivery.eventJson": webhookEventSchema,
  ...{ sourceJson: storedText, textJson: storedText, draftJson: draftSchema },
  ...{ answerJson: opaque, argsJson: opaque, valueJson: opaque, refJson: opaque },
};

function storedValues(release: string) {
  const { tables } = JSON.parse(fs.readFileSync(`test/upgrade/fixtures/${release}.json`, "utf8"));
  return Object.entries<object[]>(tables).flatMap(([table, rows]) =>
    rows
      .flatMap((row) => Object.entries(row))
      .filter(([column, json]) => column.endsWith("Json") && json !== null)
      .map(([column, json]) => ({ place: `${table}.${column}`, column, json })),
  );
}

test.each(RELEASES)("all JSON that %s stored is read, and loses nothing", (release) => {
  for (const { place, column, json } of storedValues(release)) {
    const schema = SCHEMAS[place] ?? SCHEMAS[column];
    expect(schema, place).toBeDefined();
    expect({ value: fromStored(schema, json) }, place).toMatchObject({ value: JSON.parse(json) });
  }
});

test("an old run's settings get later fields, and keep unknown ones and any phase's name", () => {
  const old = JSON.parse(storedValues("0001-initial").find(({ place }) => place === "Run.settingsJson").json);
  const phaseModels = JSON.parse('{"__proto__": "local/a"}');
  const read = fromStored(runSettingsSchema, JSON.stringify({ ...old, phaseModels, later: 1 }));
  expect(read).toMatchObject({ wasUnsaved: false, mcpWarnings: [], later: 1 });
  expect(Object.keys(read.phaseModels)).toEqual(["__proto__"]);
});

test("an optimization that an older release began keeps the first edition of the proof rules", () => {
  const { json } = storedValues("0001-initial").find(({ place }) => place === "Optimization.optionsJson");
  expect(fromStored(storedOptionsSchema, json).edition).toBe(1);
});

test("a tool's input and a provider's data come back as they were stored", () => {
  const roundTrip = (value: unknown) => {
    const toolCalls = [{ id: "1", name: "tool", input: value }];
    const json = JSON.stringify({ role: "assistant", text: "", toolCalls, native: value });
    expect(JSON.stringify(fromStored(messageSchema, json))).toBe(json);
  };
  fc.assert(fc.property(fc.jsonValue(), roundTrip), { seed: 1 });
});

test("a chat's draft that an older release stored as bare text is read", () => {
  expect(fromStored(draftSchema, '"So far"')).toEqual({ text: "So far", flight: null });
});

test("a value of another shape is refused with the field's name", () => {
  expect(() => fromStored(z.array(actorSchema), '[{"id": 1}]')).toThrow(/cannot read.*0\.id/);
});
