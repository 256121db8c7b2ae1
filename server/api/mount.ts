import { type Platform, processPlatform } from "@/server/platform/platform";

/** Makes a Next.js route of a handler. Tests call the handler itself, with a platform of their own. */
export function mount(
  handle: (platform: Platform, request: Request) => Promise<Response>,
): (request: Request) => Promise<Response> {
  return async (request) => handle(await processPlatform(), request);
}
