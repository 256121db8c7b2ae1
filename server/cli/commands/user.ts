import { type Command, Option } from "commander";
import { plain, printAnswer, table } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { type Role, ROLES } from "@/server/core/team/actor";
import type { IssuedLink } from "@/server/team/access-links";
import type { Member } from "@/server/team/members";

export function register(program: Command): void {
  const user = program.command("user").description("list and invite members, and recover an account");
  user
    .command("list")
    .description("list the members")
    .action((_flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const members = await api.team.members();
        printAnswer(members, () => describeMembers(members));
      }),
    );
  user
    .command("invite")
    .description("print a one-time link that creates an account")
    .argument("[email]", "the address that the account has to use")
    .addOption(new Option("--role <role>", "what they may do").choices(ROLES).default("member"))
    .action((email: string | undefined, { role }: { role: Role }, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        printLink(await api.team.invite({ email, role }), `creates an account with the ${role} role`);
      }),
    );
  user
    .command("recover")
    .description("print a one-time link that sets a new password")
    .argument("[email]", "whose (default: the owner's)")
    .action((email: string | undefined, _flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const link = await api.team.recover({ email });
        printLink(link, `sets a new password for ${link.email}`);
      }),
    );
}

function printLink(link: IssuedLink, effect: string): void {
  printAnswer(link, () =>
    plain(`This link ${effect}. It works once, until ${link.expiresAt}.\n  ${link.url}`),
  );
}

function describeMembers(members: Member[]): string {
  if (members.length === 0) return "Nobody yet. `muster serve` prints the link that creates the owner.";
  return table([["NAME", "EMAIL", "ROLE"], ...members.map(({ name, email, role }) => [name, email, role])]);
}
