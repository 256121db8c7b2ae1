import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";

const SOURCE = ["{app,server,worker}/**/*.{ts,tsx}"];
const SCRIPT_GLOBALS = ["agent", "parallel", "pipeline", "phase", "log", "args", "budget", "workflow"];

/** Lets `files` import, of the project's own code, only what `allowed` matches. */
function layer(files, allowed, rule, { typesFrom } = {}) {
  const permitted = [allowed, typesFrom].filter(Boolean).join("|");
  const patterns = [
    { regex: "^\\.\\./", message: "Import through @/, so that the import direction can be checked." },
    { regex: `^@/(?!${permitted})`, message: rule },
    ...(typesFrom ? [{ regex: `^@/${typesFrom}`, message: rule, allowTypeImports: true }] : []),
  ];
  return { files, rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] } };
}

const FEATURES = "server/(?!api/|cli/)";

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

  layer(["server/**/*.ts"], FEATURES, "A feature imports features, server/platform and server/core."),
  layer(["server/core/**/*.ts"], "server/core/", "server/core imports nothing else of the project."),
  layer(
    ["server/platform/**/*.ts"],
    "server/(core|platform)/|prisma/",
    "server/platform sits below features.",
  ),
  layer(["server/api/**/*.ts"], "server/(?!cli/)", "server/api imports neither the CLI nor the worker."),
  layer(["server/cli/**/*.ts"], "server/|worker/", "The CLI does not import pages."),
  layer(["worker/**/*.ts"], `worker/|${FEATURES}`, "The worker imports features, never the API or the CLI."),
  layer(["app/**/*.{ts,tsx}"], "app/|server/core/", "Browser code takes server/core and the router's type.", {
    typesFrom: "server/api/router$",
  }),
  layer(
    ["app/**/{page,layout}.tsx", "app/**/route.ts"],
    "app/|server/(core|api)/",
    "Pages and routes reach features through server/api.",
  ),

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
