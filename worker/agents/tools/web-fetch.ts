import { MAX_OUTPUT_LENGTH, WEB_FETCH } from "@/server/core/agents/tool-declarations";
import { MusterError } from "@/server/core/errors";
import { defineTool } from "./define-tool";

export const webFetchTool = defineTool({
  ...WEB_FETCH,
  async run({ url, offset = 0 }, { platform, workspace: { grants } }, { signal }) {
    if (!grants.network) {
      throw new MusterError("forbidden", "Refused: the network is turned off for this project's agents.");
    }
    const [{ fetchPage }, { isPublicAddress }] = await Promise.all([
      import("./fetch-page"),
      import("./public-address"),
    ]);
    const page = await fetchPage(url, {
      mayConnect: grants.privateAddresses ? undefined : isPublicAddress,
      variables: platform.env.variables,
      signal,
    });
    const end = offset + MAX_OUTPUT_LENGTH;
    const isError = page.status >= 400;
    const lines = [
      isError ? `[The server answered with status ${page.status}.]` : "",
      page.url === URL.parse(url)?.href ? "" : `[Redirected to ${page.url}]`,
      page.text.slice(offset, end) || "[No text.]",
      page.text.length > end ? `[The page goes on: read on with offset ${end}.]` : "",
      page.text.length <= end && page.isTruncated ? "[Only the first 2 MB of the page were read.]" : "",
    ];
    return { output: lines.filter(Boolean).join("\n").toWellFormed(), isError };
  },
});
