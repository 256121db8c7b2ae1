import { expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { testContext } from "@/test/support/platform";

test("webhooks to one host are told apart by names, which no two share", async () => {
  const { webhooks } = apiRouter.createCaller(await testContext());
  const add = (name?: string) => webhooks.add({ url: "https://hooks.example.invalid/secret", name });
  const [first] = [await add(), await add(" #alerts "), await add()];

  await expect(add("#ALERTS")).rejects.toThrow('named "#ALERTS" already');
  await expect(webhooks.rename({ id: first.id, name: "webhook 3" })).rejects.toThrow("already");
  await expect(webhooks.rename({ id: first.id, name: " " })).rejects.toThrow("Give a name");
  await webhooks.rename({ id: first.id, name: "#builds" });

  expect((await webhooks.list()).map(({ name }) => name)).toEqual(["#builds", "#alerts", "Webhook 3"]);
});
