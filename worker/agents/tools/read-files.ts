import { LIST_FILES, READ_FILE, SEARCH_FILES } from "@/server/core/agents/tool-declarations";
import { listFiles, searchFiles } from "@/server/projects/files/find-files";
import { readFile } from "@/server/projects/files/read-file";
import { defineTool } from "./define-tool";

export const readFileTool = defineTool({
  ...READ_FILE,
  async run(input, scope, { signal }) {
    const { output, ...rest } = await readFile(scope, input, signal);
    return { ...rest, output: output.toWellFormed(), isError: false };
  },
});

export const listFilesTool = defineTool({
  ...LIST_FILES,
  run: (input, scope, { signal }) => listFiles(scope, input, signal),
});

export const searchFilesTool = defineTool({
  ...SEARCH_FILES,
  run: (input, scope, { signal }) => searchFiles(scope, input, signal),
});
