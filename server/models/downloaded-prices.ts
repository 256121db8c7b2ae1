/** A newer copy of the price list than the bundled one. It is kept in the database, so that all workers agree. */
import fs from "node:fs/promises";
import type { Provider as Seller } from "@pydantic/genai-prices";
import { z } from "zod";
import { parseJson } from "@/server/core/json";
import type { Database, Tx } from "@/server/platform/database";
import { packagePath } from "@/server/platform/package-root";
import { defineSetting } from "@/server/platform/settings";

const LIBRARY = "@pydantic/genai-prices";

/** Only what prices a call. The library checks the rest when it uses a price. */
export const sellersSchema = z
  .array(
    z.object({
      id: z.string(),
      name: z.string(),
      api_pattern: z.string(),
      fallback_model_providers: z.array(z.string()).nullish(),
      models: z.array(
        z.object({
          id: z.string(),
          match: z.record(z.string(), z.unknown()),
          context_window: z.number().int().positive().nullish(),
          prices: z.union([z.array(z.unknown()).min(1), z.record(z.string(), z.unknown())]),
        }),
      ),
    }),
  )
  .refine((sellers) => sellers.some(({ models }) => models.length > 0), "It lists no models.");

/** Read with every catalog, while the list itself is large and is read once. */
const stampSetting = defineSetting(
  "price-list-stamp",
  z.object({ downloadedAt: z.string(), bundledVersion: z.string() }).nullable(),
  null,
);
const listSetting = defineSetting("price-list", sellersSchema.nullable(), null);

const loaded = new WeakMap<Database, DownloadedPrices>();

export interface DownloadedPrices {
  downloadedAt: string;
  sellers: Seller[];
}

/** Null too when an upgrade has since brought another bundled list, which is likely the newer one. */
export async function readDownloadedPrices(db: Database): Promise<DownloadedPrices | null> {
  const stamp = await stampSetting.read(db);
  if (!stamp) return null;
  const known = loaded.get(db);
  if (known?.downloadedAt === stamp.downloadedAt) return known;
  if (stamp.bundledVersion !== (await bundledVersion())) return null;
  const list = (await listSetting.read(db)) ?? [];
  const modelsOf = (id: string): unknown[] => list.find((seller) => seller.id === id)?.models ?? [];
  // Azure, for one, sells OpenAI's models at OpenAI's prices.
  const sellers = list.map(({ fallback_model_providers: fallbacks, ...seller }) => ({
    ...seller,
    models: [...seller.models, ...(fallbacks ?? []).flatMap(modelsOf)],
  }));
  const prices = { downloadedAt: stamp.downloadedAt, sellers: sellers as Seller[] };
  loaded.set(db, prices);
  return prices;
}

/** Null goes back to the bundled list. */
export async function storeDownloadedPrices(
  tx: Tx,
  sellers: z.output<typeof sellersSchema> | null,
): Promise<void> {
  const stamp = { downloadedAt: new Date().toISOString(), bundledVersion: await bundledVersion() };
  await listSetting.write(tx, sellers);
  await stampSetting.write(tx, sellers && stamp);
}

async function bundledVersion(): Promise<string> {
  const manifest = parseJson(await fs.readFile(packagePath("package.json"), "utf8"));
  return z.object({ dependencies: z.object({ [LIBRARY]: z.string() }) }).parse(manifest).dependencies[
    LIBRARY
  ];
}
