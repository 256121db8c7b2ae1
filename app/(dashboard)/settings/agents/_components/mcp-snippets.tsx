"use client";

import Link from "next/link";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { Card } from "@/app/_ui/card";
import { Code, CodeBlock } from "@/app/_ui/code-block";
import { Section } from "@/app/_ui/page-frame";
import { TabPanel, Tabs } from "@/app/_ui/tabs";
import { useIsHydrated } from "@/app/_ui/use-is-hydrated";

const json = (value: object): string => JSON.stringify(value, null, 2);
const forOpenCode = (muster: object): string => json({ mcp: { servers: { muster } } });

/** Codex refuses tools that it cannot ask about. A plan still waits for a person's approval in Muster. */
const CODEX_APPROVAL = 'default_tools_approval_mode = "approve"';

const CLIENTS = [
  {
    value: "claude",
    label: "Claude Code",
    where: "Run this in the project's folder.",
    local: "claude mcp add muster -- muster mcp",
    remote: (url: string) =>
      `claude mcp add --transport http muster "${url}" --header "Authorization: Bearer $MUSTER_TOKEN"`,
  },
  {
    value: "opencode",
    label: "OpenCode",
    where: "Add this to opencode.json. For OpenCode 1, leave out the servers level.",
    local: forOpenCode({ type: "local", command: ["muster", "mcp"] }),
    remote: (url: string) =>
      forOpenCode({
        type: "remote",
        url,
        oauth: false,
        headers: { Authorization: "Bearer {env:MUSTER_TOKEN}" },
      }),
  },
  {
    value: "codex",
    label: "Codex",
    where: "Add this to ~/.codex/config.toml.",
    local: `[mcp_servers.muster]\ncommand = "muster"\nargs = ["mcp"]\n${CODEX_APPROVAL}`,
    remote: (url: string) =>
      `[mcp_servers.muster]\nurl = "${url}"\nbearer_token_env_var = "MUSTER_TOKEN"\n${CODEX_APPROVAL}`,
  },
  {
    value: "other",
    label: "Other clients",
    where: "Most clients take this in their MCP settings.",
    local: json({ mcpServers: { muster: { command: "muster", args: ["mcp"] } } }),
    remote: (url: string) =>
      json({ mcpServers: { muster: { type: "http", url, headers: { Authorization: "Bearer <token>" } } } }),
  },
] as const;

const clientParser = parseAsStringLiteral(CLIENTS.map(({ value }) => value)).withDefault("claude");

export function McpSnippets(): ReactNode {
  const [client, setClient] = useQueryState("client", clientParser);
  const { currentProject } = useWorkspace();
  const origin = useIsHydrated() ? location.origin : "";
  const url = `${origin}/api/mcp${currentProject ? `?project=${currentProject.slug}` : ""}`;
  return (
    <Section
      title="Connect a coding agent"
      description="Over MCP, your own agent gets the workflow tools. It can propose a plan, and only a person can approve it."
    >
      <Card>
        <Tabs
          label="MCP client"
          tabs={CLIENTS}
          value={client}
          onValueChange={(value) => void setClient(value)}
          listClassName="px-4"
        >
          {CLIENTS.map(({ value, where, local, remote }) => (
            <TabPanel key={value} value={value} tabIndex={-1} className="space-y-5 p-4">
              <Snippet title="Through this server" text={remote(url)}>
                {where} It needs a member&apos;s{" "}
                <Link href="/settings/tokens" className="underline">
                  API token
                </Link>
                {value !== "other" && (
                  <>
                    {" "}
                    in <Code>MUSTER_TOKEN</Code>
                  </>
                )}
                .
              </Snippet>
              <Snippet title="Or on Muster's own machine" text={local}>
                This needs no token, and works on the project that the agent is started in.
                {value === "opencode" && " Reports then arrive in the session that proposed the work."}
              </Snippet>
            </TabPanel>
          ))}
        </Tabs>
      </Card>
    </Section>
  );
}

function Snippet({ title, text, children }: { title: string; text: string; children: ReactNode }): ReactNode {
  return (
    <div className="space-y-2">
      <div>
        <h3 className="font-medium">{title}</h3>
        <p className="text-fg-subtle">{children}</p>
      </div>
      <CodeBlock text={text} />
    </div>
  );
}
