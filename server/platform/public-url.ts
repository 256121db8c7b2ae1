import { z } from "zod";
import type { Platform } from "./platform";
import { defineSetting } from "./settings";

export const DEFAULT_PORT = 4780;

/** Where the dashboard last listened, so that other processes print links that work. */
export const servedUrlSetting = defineSetting("served-url", z.string(), `http://127.0.0.1:${DEFAULT_PORT}`);

/** The address that links start with, without a closing slash. */
export async function publicUrl({ env, db }: Platform): Promise<string> {
  return env.publicUrl ?? (await servedUrlSetting.read(db));
}
