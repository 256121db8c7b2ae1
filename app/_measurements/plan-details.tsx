import type { ReactNode } from "react";
import { Code } from "@/app/_ui/code-block";
import { DiffView } from "@/app/_ui/diff-view";
import { Fact, Facts } from "@/app/_ui/facts";
import { LongText } from "@/app/_ui/long-text";
import { jsonText } from "@/app/_ui/value-view";
import { SetupFact } from "@/app/_work/setup-fact";
import { describeCommits } from "@/server/core/measurements/compared-commits";
import { ACCESS_DESCRIPTIONS } from "@/server/core/agents/access";
import { formatDuration } from "@/server/core/text/format";
import { formatRate } from "@/server/core/measurements/measurement-text";
import type { MeasurementPlan } from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";

const ARGS_FOLD_CHARACTERS = 400;

/** What each trial runs, and how it is judged. */
export function TrialFacts({ plan }: { plan: MeasurementPlan }): ReactNode {
  const { agents, minRate } = plan;
  const isChoice = plan.criteriaNeeded === "any" && plan.criteria.length > 1;
  return (
    <Facts>
      {plan.commits && (
        <Fact label="Compares">
          <p>{describeCommits(plan.commits)}</p>
          {plan.commits.diff && <DiffView patch={plan.commits.diff} className="mt-2 max-h-72" />}
        </Fact>
      )}
      {plan.steps.map(({ title, text }, position) => (
        <Fact key={position} label={title}>
          <LongText text={text} format="code" />
        </Fact>
      ))}
      {plan.library.map(({ workflow, variant, steps }) => (
        <Fact key={`${workflow} ${variant ?? ""}`} label={workflow}>
          {variant && <p className="text-fg-muted">{variant}</p>}
          <LongText text={steps.map(({ title, text }) => `${title}: ${text}`).join("\n")} format="code" />
        </Fact>
      ))}
      {plan.args !== undefined && (
        <Fact label="Args">
          <LongText text={jsonText(plan.args)} format="code" foldAt={ARGS_FOLD_CHARACTERS} />
        </Fact>
      )}
      <Fact label="Passes if">
        {isChoice && <p className="text-fg-muted">Any one of:</p>}
        {plan.criteria.map((criterion, position) => (
          <p key={position}>{criterion}</p>
        ))}
        {isChoice && plan.otherChecks.length > 0 && <p className="text-fg-muted">And also:</p>}
        {plan.otherChecks.map((check) => (
          <p key={check}>{check}</p>
        ))}
      </Fact>
      {plan.judgeModel !== null && <Fact label="Judge">{plan.judgeModel}, whatever the task runs on</Fact>}
      {plan.fixtures > 0 && <Fact label="Fixtures">{plan.fixtures}, in rotation</Fact>}
      {plan.variants.length > 0 && (
        <Fact label="Models">
          {plan.variants.map((variant) => (
            <p key={variant}>{variant}</p>
          ))}
          <p className="text-fg-muted">{count(plan.runs, "trial")} each, in turns.</p>
        </Fact>
      )}
      {agents && agents.phases.length > 0 && (
        <Fact label="Phases">
          {agents.phases.map(({ title, models }) => (
            <p key={title}>
              {title} on {models.join(", ")}
            </p>
          ))}
        </Fact>
      )}
      <Fact label="Agents">
        {agents ? (
          <>
            {agents.perTrial > 0 && `About ${count(agents.perTrial, "agent")} a trial. `}
            <Code>{agents.access}</Code> {ACCESS_DESCRIPTIONS[agents.access]}
          </>
        ) : plan.judgeModel === null ? (
          "None: it calls no model."
        ) : (
          "Only the judge, which can read files and change none."
        )}
      </Fact>
      <SetupFact setup={plan.worktreeSetup} />
      <Fact label="Pace">
        {plan.parallel} at a time, with a timeout of {formatDuration(plan.timeoutMs)}
        {plan.spacingMs > 0 && `, ${formatDuration(plan.spacingMs)} apart`}
        {plan.worktree && ", each in its own worktree"}.
      </Fact>
      {minRate !== null && <Fact label="Gate">At least {formatRate(minRate)} must pass.</Fact>}
    </Facts>
  );
}
