import { SCRIPT_GLOBALS, type ScriptGlobal } from "./globals";

const OPENING = `// The globals of a Muster workflow script, as "muster types" prints them.

/** A JSON Schema with any root type. */
type JsonSchema = { readonly [keyword: string]: unknown } | true;

type ResultOf<Task> = Task extends () => infer Result ? Awaited<Result> : Awaited<Task>;`;

/** The text of a .d.ts file. */
export function scriptDeclarations(): string {
  const parts = Object.entries(SCRIPT_GLOBALS).flatMap(([name, global]) => [
    ...declareOptions(global),
    ...global.signatures.map((signature) => {
      const keyword = signature.startsWith(":") ? "const" : "function";
      return `/** ${global.doc} */\ndeclare ${keyword} ${name}${signature};`;
    }),
  ]);
  return [OPENING, ...parts].join("\n\n");
}

function declareOptions({ options }: ScriptGlobal): string[] {
  if (!options) return [];
  const fields = Object.entries(options.fields).map(
    ([name, { type, doc }]) => `  /** ${doc} */\n  ${name}?: ${type} | null;`,
  );
  return [`interface ${options.type} {\n${fields.join("\n")}\n}`];
}
