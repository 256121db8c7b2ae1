import { type Command, Option } from "commander";
import { EXIT, printAnswer, printProgress, table } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { WEBHOOK_TOPICS, type WebhookTopic, type WebhookView } from "@/server/core/webhook-view";

const ID = "as `muster webhook list` shows it";

interface AddFlags {
  name?: string;
  topics?: WebhookTopic[];
  thisProject?: boolean;
}

export function register(program: Command): void {
  const webhook = program
    .command("webhook")
    .description("announce approvals, pauses, ends and alerts to Slack or a program");
  webhook
    .command("add")
    .description("add a webhook, and print its signing secret once")
    .argument("<url>", "where events are posted")
    .option("--name <name>", "what tells it from others, such as its Slack channel")
    .addOption(new Option("--topics <topics...>", "what it hears of (default: all)").choices(WEBHOOK_TOPICS))
    .option("--this-project", "hear of this project only (default: every project)")
    .action((url: string, flags: AddFlags, command: Command) =>
      withSession(command, {}, async (session) => {
        const projectId = flags.thisProject ? await session.projectId() : undefined;
        const added = await session.api.webhooks.add({
          url,
          name: flags.name,
          topics: flags.topics,
          projectId,
        });
        printProgress(
          `Added ${added.name} as ${added.id}. Copy its signing secret now: it is not shown again.`,
        );
        printAnswer(added, () => added.secret);
      }),
    );
  webhook
    .command("list")
    .description("list webhooks, each with its last delivery")
    .action((_flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const webhooks = await api.webhooks.list();
        printAnswer(webhooks, () => describeWebhooks(webhooks));
      }),
    );
  webhook
    .command("rename")
    .description("give a webhook another name")
    .argument("<id>", ID)
    .argument("<name>", "what tells it from others, such as its Slack channel")
    .action((id: string, name: string, _flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const renamed = await api.webhooks.rename({ id, name });
        printAnswer(renamed, () => `Renamed ${id} to ${renamed.name}.`);
      }),
    );
  webhook
    .command("test")
    .description("send a test event, and exit with 1 unless it is accepted")
    .argument("<id>", ID)
    .action((id: string, _flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const delivery = await api.webhooks.test({ id });
        printAnswer(
          delivery,
          () =>
            `The test ${delivery.status === "failed" ? "failed" : "was delivered"}: ${delivery.answer ?? ""}.`,
        );
        if (delivery.status === "failed") process.exitCode = EXIT.failed;
      }),
    );
  webhook
    .command("remove")
    .description("remove a webhook")
    .argument("<id>", ID)
    .action((id: string, _flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        await api.webhooks.remove({ id });
        printAnswer({ id, removed: true }, () => `Removed ${id}.`);
      }),
    );
}

function describeWebhooks(webhooks: WebhookView[]): string {
  if (webhooks.length === 0) return "No webhooks yet. Add one with: muster webhook add <url>";
  const rows = webhooks.map(({ id, name, origin, projectId, topics, deliveries: [last] }) => [
    ...[id, name, origin, projectId ?? "all", topics.join(", ")],
    last ? [last.status, last.answer].filter(Boolean).join(": ") : "none",
  ]);
  return table([["ID", "NAME", "TO", "PROJECT", "TOPICS", "LAST DELIVERY"], ...rows]);
}
