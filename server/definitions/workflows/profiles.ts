import path from "node:path";
import { isMusterError } from "@/server/core/errors";
import { lostCharacterWarnings } from "@/server/core/text/lost-characters";
import { listDefinitionFiles, readDefinitionFile } from "./definition-files";
import { readFrontMatter } from "./front-matter";
import { listPlugins } from "./plugins";
import {
  type CallDefaults,
  describeUnappliedFields,
  isSwitchedOn,
  readCallDefaults,
  textField,
} from "./profile-fields";
import { readToolLimits, type ToolLimits } from "./profile-tools";

export interface AgentProfile extends CallDefaults, ToolLimits {
  name: string;
  instructions: string;
  /** What its file asks for that Muster does not do, each a sentence about "it". */
  caveats?: string[];
}

const BUILT_IN: AgentProfile[] = [
  { name: "general-purpose", instructions: "" },
  { name: "general", instructions: "" },
  { name: "build", instructions: "" },
  {
    name: "Explore",
    access: "read",
    instructions:
      "You explore a codebase and change nothing. Search widely first, then read what matters. Report what you found with paths and line numbers, and say what you looked for and did not find.",
  },
  {
    name: "Plan",
    access: "read",
    instructions:
      "You plan a change and do not make it. Read the code involved first. Give the steps in order, the files that each touches, the risks, and how to tell that it worked.",
  },
];

/** The project's profiles come first, then those at home, the built-in ones and plugins'. Letter case does not matter. */
export async function findProfile(
  projectDirectory: string,
  homeDirectory: string,
  name: string,
): Promise<AgentProfile | null> {
  const wanted = name.trim().toLowerCase();
  const folders = [
    ...profileFolders(projectDirectory, ".opencode"),
    ...profileFolders(homeDirectory, path.join(".config", "opencode")),
  ];
  const own =
    (await searchFolders(folders, wanted)) ??
    BUILT_IN.find((profile) => profile.name.toLowerCase() === wanted);
  if (own) return own;

  const [prefix, ...rest] = wanted.split(":");
  const plugins = await listPlugins(projectDirectory, homeDirectory);
  const candidates = plugins.filter((plugin) => rest.length === 0 || plugin.name.toLowerCase() === prefix);
  const pluginFolders = candidates.map(({ directory }) => path.join(directory, "agents"));
  const found = await searchFolders(pluginFolders, rest.at(-1) ?? wanted);
  return found && { ...found, name: name.trim() };
}

function profileFolders(root: string, openCode: string): string[] {
  return [
    path.join(root, ".claude", "agents"),
    path.join(root, openCode, "agents"),
    path.join(root, openCode, "agent"),
  ];
}

/** In each folder, the `name` field counts before the file's name. */
async function searchFolders(folders: string[], wanted: string): Promise<AgentProfile | null> {
  for (const folder of folders) {
    let byFileName: AgentProfile | undefined;
    for (const file of await listDefinitionFiles(folder, "**/*.md")) {
      const fileName = path.relative(folder, file).replaceAll(path.sep, "/").replace(/\.md$/i, "");
      const isNamed = [fileName, path.posix.basename(fileName)].some((name) => name.toLowerCase() === wanted);
      const text = await readDefinitionFile(file).catch((error: unknown) => {
        // Falling back to the default profile would drop the tool limits of the one that was asked for.
        if (isNamed || !isMusterError(error)) throw error;
        return "";
      });
      const markdown = readFrontMatter(text);
      if (isSwitchedOn(markdown, "disable") || isSwitchedOn(markdown, "disabled")) continue;
      if (textField(markdown, "name")?.toLowerCase() === wanted) return toProfile(text, fileName);
      if (isNamed) byFileName ??= toProfile(text, fileName);
    }
    if (byFileName) return byFileName;
  }
  return null;
}

function toProfile(text: string, fileName: string): AgentProfile {
  const markdown = readFrontMatter(text);
  const [call, tools] = [readCallDefaults(markdown), readToolLimits(markdown.fields)];
  const caveats = [
    ...tools.caveats,
    ...call.caveats,
    ...describeUnappliedFields(markdown),
    ...lostCharacterWarnings(text),
  ];
  return {
    name: textField(markdown, "name") ?? fileName,
    instructions: markdown.body,
    ...call.defaults,
    ...tools.limits,
    ...(caveats.length > 0 && { caveats: [...new Set(caveats)] }),
  };
}
