import { script } from "./runs";

/** A project with files of 100 lines, and a script that reports each line. One finding is an agent's answer. */
export function manyFindings(amount: number) {
  const code = Array.from({ length: 100 }, (_, line) => `use(value${line + 1});\n`).join("");
  const files = Object.fromEntries(
    Array.from({ length: amount / 100 }, (_, file) => [`src/file-${file}.js`, code]),
  );
  const body = `const findings = Array.from({ length: ${amount} }, (_, i) => ({
  file: "src/file-" + Math.floor(i / 100) + ".js",
  line: (i % 100) + 1,
  severity: ["info", "low", "medium", "high"][i % 4],
  title: "Value " + i + " is not checked",
  description: "A caller can pass anything here, and it is used as it comes, so a wrong value is noticed only much later.",
  fix: "Check it first.",
  confidence: 0.8,
}));
Object.assign(findings[6], { severity: "critical", title: await agent("Review", { label: "Reviewer" }) });
return { skipped: [{ folder: "dist", why: "Generated" }], findings };`;
  return { files, workflow: { script: script(body) } };
}
