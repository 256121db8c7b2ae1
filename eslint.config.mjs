import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";
import { layers } from "./eslint.layers.mjs";

const SOURCE = ["{app,server,worker}/**/*.{ts,tsx}"];
const SCRIPT_GLOBALS = [
  "agent",
  "parallel",
  "pipeline",
  "phase",
  "log",
  "args",
  "budget",
  "workflow",
  "shell",
  "glob",
  "ask",
];

export default defineConfig(
  globalIgnores([".next", "dist", "prisma/generated", "next-env.d.ts", "test/**/fixtures"]),
  js.configs.recommended,
  tseslint.configs.recommended,
  { rules: { "no-undef": "off", eqeqeq: "error" } },
  {
    files: SOURCE,
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/switch-exhaustiveness-check": [
        "error",
        { considerDefaultExhaustiveForUnions: true },
      ],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
      "@typescript-eslint/no-unnecessary-condition": ["error", { allowConstantLoopConditions: true }],
      "no-restricted-properties": [
        "error",
        { object: "process", property: "env", message: "Read settings from the platform's environment." },
      ],
    },
  },
  { files: ["server/platform/environment.ts"], rules: { "no-restricted-properties": "off" } },
  { files: ["app/**/*.{ts,tsx}"], extends: [reactHooks.configs.flat.recommended] },

  layers,

  {
    // A workflow script is the body of an async function, with the dialect's globals.
    files: ["examples/**/*.js"],
    languageOptions: {
      globals: Object.fromEntries(SCRIPT_GLOBALS.map((name) => [name, "readonly"])),
      parserOptions: { ecmaFeatures: { globalReturn: true } },
    },
    rules: { "no-undef": "error" },
  },
);
