import { tracked } from "@trpc/server";
import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import { expect, it } from "vitest";
import { SharedEvents } from "@/server/api/shared-events";
import { procedure, router } from "@/server/api/trpc";

async function streamOf(events: object[], sharedEvents?: SharedEvents) {
  const watch = procedure.subscription(async function* () {
    for (const [index, event] of events.entries())
      yield tracked(`${index}`, sharedEvents?.markFor(event) ?? event);
  });
  const req = new Request("http://127.0.0.1/watch");
  const response = await fetchRequestHandler({ endpoint: "", req, router: router({ watch }) });
  const sent = sharedEvents?.fillIn(response) ?? response;
  return { headers: [...sent.headers], text: await sent.text() };
}

it("sends each viewer what tRPC would, and encodes an event once for all", async () => {
  let encodings = 0;
  const counted = { toJSON: () => (encodings++, { label: "counted" }) };
  const events = [
    { label: 'é 🙂 \ud83d\n\ndata: "shared event"\n' },
    counted,
    { label: "long".repeat(50_000) },
  ];

  const viewers = await Promise.all([1, 2, 3].map(() => streamOf(events, new SharedEvents())));

  expect(encodings).toBe(1);
  expect(viewers).toEqual(Array(3).fill(await streamOf(events)));
  expect(viewers[0].text).toContain('data: {"label":"counted"}\nid: 1\n');
});
