import type { ComponentProps, ReactNode } from "react";
import type { Project } from "@/app/_client/workspace";
import { AccessSelect } from "@/app/_runs/access-select";
import { RuntimeSelect } from "@/app/_runtimes/runtime-select";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import { Code } from "@/app/_ui/code-block";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { ModelPicker } from "@/app/_ui/model-picker";
import { Section } from "@/app/_ui/page-frame";
import { ACCESS_DESCRIPTIONS } from "@/server/core/agents/access";
import { MAX_NAME_LENGTH } from "@/server/core/team/account";
import { CapRow, ListRow, SwitchRow, TextRow, useDraft } from "./draft-fields";

function Rows({ children, ...section }: ComponentProps<typeof Section>): ReactNode {
  return (
    <Section {...section}>
      <Card className="divide-y">{children}</Card>
    </Section>
  );
}

export function CredentialsOffer(): ReactNode {
  const { draft, edit } = useDraft();
  if (draft.hideCredentials) return null;
  const action = <Button onClick={() => edit({ hideCredentials: true })}>Hide them</Button>;
  return (
    <Callout tone="warning" title="Agents can read your credential stores" action={action}>
      New projects hide <Code>~/.ssh</Code> and cloud and package tokens. You can still allow the ones that
      this project needs.
    </Callout>
  );
}

export function GeneralSection({ project }: { project: Project }): ReactNode {
  return (
    <Rows title="General">
      <TextRow
        name="name"
        label="Name"
        hint="Links keep working when it changes."
        maxLength={MAX_NAME_LENGTH}
        required
      />
      {project.gitUrl === null ? (
        <TextRow
          name="path"
          label="Folder"
          hint={`On ${project.host ?? "this machine"}. If it has moved, give its new place: its runs stay with it.`}
          className="font-mono"
          required
        />
      ) : (
        <Field layout="row" label="Git URL" hint="Each worker keeps its own clone.">
          <Input value={project.gitUrl} className="font-mono" readOnly />
        </Field>
      )}
      <TextRow
        name="retentionDays"
        label="Keep runs for (days)"
        hint="After that, an ended run is erased with its conversations. Measurements keep their figures."
        type="number"
        min={1}
        placeholder="Forever"
      />
    </Rows>
  );
}

export function AgentsSection(): ReactNode {
  const { draft, edit } = useDraft();
  return (
    <Rows title="Agents">
      <Field layout="row" label="Model" hint="Used unless the script or the approver names another.">
        <ModelPicker
          value={draft.model}
          emptyLabel="The team's default"
          onValueChange={(model) => edit({ model })}
        />
      </Field>
      <Field
        layout="row"
        label="Runtime"
        hint="The program that agents run on. Any but the built-in one has to be installed on the worker."
      >
        <RuntimeSelect value={draft.runtime} onValueChange={(runtime) => edit({ runtime })} />
      </Field>
      <Field layout="row" label="Access" hint={ACCESS_DESCRIPTIONS[draft.access]}>
        <AccessSelect value={draft.access} onValueChange={(access) => edit({ access })} />
      </Field>
    </Rows>
  );
}

export function SpendingSection(): ReactNode {
  return (
    <Rows title="Spending and approval" description="Reaching a cap pauses a run and keeps its answers.">
      <CapRow
        name="maxCostUsd"
        label="Cost cap per run (USD)"
        hint="The approver can change it on the plan. It counts only models that have a price."
      />
      <CapRow
        name="dailyCostUsd"
        label="Daily cost cap (USD)"
        hint="For all of this project's runs and chats together."
      />
      <SwitchRow
        name="requireSecondApprover"
        label="Require a second person"
        hint="Whoever proposes a plan cannot approve it."
      />
    </Rows>
  );
}

export function GrantsSection(): ReactNode {
  const { draft } = useDraft();
  return (
    <Rows title="What agents may reach" description="The approver sees these on every plan.">
      <ListRow
        name="variables"
        label="Environment variables"
        hint="Names of the worker's variables that commands may see."
        example="NPM_TOKEN"
      />
      <ListRow
        name="writablePaths"
        label="Writable paths"
        hint="Where the system has a sandbox, commands write only to their own folder, a temporary one and these."
        example="~/.npm"
      />
      <SwitchRow
        name="hideCredentials"
        label="Hide credential stores"
        hint={
          <>
            Keeps <Code>~/.ssh</Code> and cloud and package tokens from file tools, and from commands where
            the system has a sandbox.
          </>
        }
      />
      {draft.hideCredentials && (
        <ListRow
          name="allowedCredentials"
          label="Allowed credential stores"
          hint="Stores, or files in them, that agents may still read."
          example="~/.npmrc"
        />
      )}
      <SwitchRow
        name="network"
        label="Network for commands"
        hint="Off also refuses web_fetch and remote MCP servers. Without a sandbox, commands keep the network."
      />
      <SwitchRow
        name="privateAddresses"
        label="Private addresses"
        hint={
          <>
            Lets <Code>web_fetch</Code> reach localhost and your internal network.
          </>
        }
      />
      <SwitchRow
        name="allMcpServers"
        label="All MCP servers"
        hint={
          <>
            Agents get every server in the project&apos;s <Code>.mcp.json</Code>. Turn it off to choose.
          </>
        }
      />
      {!draft.allMcpServers && (
        <ListRow
          name="mcpServers"
          label="Allowed MCP servers"
          hint="Their names in that file; empty for none."
          example="playwright"
        />
      )}
    </Rows>
  );
}

export function WorktreeSection(): ReactNode {
  return (
    <Rows
      title="Worktrees"
      description="Isolated agents, named worktrees and runs on a ref get a fresh checkout, which lacks whatever git ignores."
    >
      <ListRow
        name="copy"
        label="Files to copy"
        hint="Ignored files and folders that a worktree needs."
        example="node_modules"
      />
      <TextRow
        name="command"
        label="Setup command"
        hint="Runs in each new worktree, in the sandbox. Each plan shows it to its approver."
        placeholder="Such as npm ci"
        className="font-mono placeholder:font-sans"
      />
    </Rows>
  );
}
