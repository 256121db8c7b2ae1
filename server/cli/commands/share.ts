import type { Command } from "commander";
import { printAnswer, printProgress, table } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { DEFAULT_SHARE_LIFETIME, isLocalLink, type ShareLink } from "@/server/core/share-view";

interface ShareFlags {
  details?: boolean;
  expires: string;
}

export function register(program: Command): void {
  const share = program
    .command("share")
    .description("make a read-only link that needs no account; list and revoke links")
    .argument("<id>", "a run or a measurement")
    .argument("[after]", "a second measurement, to share its comparison with the first")
    .option("--details", "also show prompts, answers and errors, masked for secrets")
    .option("--expires <duration>", "such as 30m, 12h or 90d, up to a year", DEFAULT_SHARE_LIFETIME)
    .action((id: string, after: string | undefined, flags: ShareFlags, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const subject = after === undefined ? { subjectId: id } : { subjectId: after, baseId: id };
        const link = await api.shares.create({ ...subject, ...flags });
        printProgress(describeNewLink(link));
        printAnswer(link, () => link.url);
      }),
    );
  share
    .command("list")
    .description("list the links that work")
    .action((_flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const links = await api.shares.list({});
        printAnswer(links, () => describeLinks(links));
      }),
    );
  share
    .command("revoke")
    .description("end a link at once")
    .argument("<id>", "as `muster share list` shows it, or the link itself")
    .action((given: string, _flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const { id } = await api.shares.revoke({ id: given });
        printAnswer({ id, revoked: true }, () => `Revoked ${id}.`);
      }),
    );
}

function describeNewLink({ id, kind, hasDetails, expiresAt, url }: ShareLink & { url: string }): string {
  return [
    `Anyone with this link can read ${hasDetails ? "the details" : "a summary"} of the ${kind} until ${expiresAt}.`,
    hasDetails && "Masking cannot know every secret, so read the page before you pass it on.",
    isLocalLink(url) &&
      "Its address works on this machine only. Set MUSTER_URL to one that others can reach.",
    `End it with: muster share revoke ${id}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function describeLinks(links: ShareLink[]): string {
  if (links.length === 0) return "No share links. Make one with: muster share <run>";
  return table([
    ["ID", "KIND", "WORKFLOW", "SHOWS", "EXPIRES", "LINK"],
    ...links.map(({ id, kind, workflow, hasDetails, expiresAt, url }) => [
      ...[id, kind, workflow, hasDetails ? "details" : "summary", expiresAt, url ?? "hidden"],
    ]),
  ]);
}
