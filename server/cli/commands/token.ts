import { type Command, Option } from "commander";
import { printAnswer, printProgress, table } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { type Role, ROLES } from "@/server/core/team/actor";
import type { ListedToken } from "@/server/team/tokens";

export function register(program: Command): void {
  const token = program.command("token").description("create, list and revoke API tokens");
  token
    .command("create")
    .description("create a token, which is shown only once")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).makeOptionMandatory())
    .option("--name <name>", "what will use it")
    .action((flags: { role: Role; name?: string }, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const created = await api.tokens.create(flags);
        printProgress(
          `Created ${created.id} with the ${created.role} role. Copy it now: it is not shown again.`,
        );
        printAnswer(created, () => created.token);
      }),
    );
  token
    .command("list")
    .description("list tokens, without their secrets")
    .action((_flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const tokens = await api.tokens.list();
        printAnswer(tokens, () => describeTokens(tokens));
      }),
    );
  token
    .command("revoke")
    .description("end a token's access")
    .argument("<id>", "as `muster token list` shows it")
    .action((id: string, _flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        await api.tokens.revoke({ id });
        printAnswer({ id, revoked: true }, () => `Revoked ${id}.`);
      }),
    );
}

function describeTokens(tokens: ListedToken[]): string {
  if (tokens.length === 0) return "No tokens yet. Create one with: muster token create --role member";
  return table([
    ["ID", "NAME", "ROLE", "ACTS FOR", "LAST USED"],
    ...tokens.map(({ id, name, role, holder, lastUsedAt }) => [
      id,
      name,
      role,
      holder,
      lastUsedAt ?? "never",
    ]),
  ]);
}
