import { describe, expect, test } from "vitest";
import { OUTSIDE_RUNTIMES } from "@/server/core/agents/runtimes";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { skillMd } from "@/test/support/skills";
import { DIALECTS, setUpRuntime } from "./dialects";

describe.each(OUTSIDE_RUNTIMES)("%s", (runtime) => {
  test("measures a skill with and without it, and keeps what its commands leave", async () => {
    const skill = skillMd("shout", "Answer in CAPITALS.");
    const files = {
      ".claude/skills/shout/SKILL.md": skill,
      ".agents/skills/shout/SKILL.md": skill,
      ".claude/skills/shout/workflow.md": workflowMd("> greet", {
        "Success Criteria": '- Output contains "HELLO"',
      }),
    };
    const respond = ({ toolResults, body }) => {
      if (toolResults.length === 0) return DIALECTS[runtime].shell('echo kept > "$MUSTER_ARTIFACTS/log.txt"');
      return JSON.stringify(body).includes("CAPITALS") ? "HELLO" : "hello";
    };
    const { measure, model } = await setUpRuntime(runtime, respond, { setUp: setUpMeasuring, files });
    const lead = await measure(
      { name: ".claude/skills/shout" },
      { runs: 1, skill: "both", runtimes: [runtime] },
    );
    expect(lead.peers).toMatchObject([{ passed: 1 }, { failed: 1, withoutSkill: true }]);
    expect(lead.trials[0].artifacts).toEqual(["log.txt"]);
    expect(JSON.stringify(model.requests.at(-1).body)).not.toContain("About shout");
  });
});
