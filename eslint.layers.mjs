/** The direction of imports, as ESLint rules. docs/architecture.md says what each folder holds. */

/** Each folder imports only those before it. */
const SERVER_FOLDERS = [
  "core",
  "platform",
  "web",
  "jobs",
  "team",
  "models",
  "projects",
  "spend",
  "definitions",
  "webhooks",
  "permissions",
  "sessions",
  "runtimes",
  "work",
  "runs",
  "measurements",
  "findings",
  "optimizations",
  "merges",
  "schedules",
  "kinds",
  "shares",
  "pull-requests",
  "views",
  "health",
  "database",
  "workflow-tools",
  "api",
  "cli",
].map((name) => `server/${name}/`);

/** The same for the drivers. */
const DRIVER_FOLDERS = ["shared", "run", "measurement", "optimization", "merge", "session"].map(
  (name) => `worker/drivers/${name}/`,
);

const upTo = (folders, last) => folders.slice(0, folders.indexOf(last) + 1);
const FEATURES = SERVER_FOLDERS.slice(0, SERVER_FOLDERS.indexOf("server/api/"));
const ALSO_ALLOWED = { "server/platform/": ["prisma/"], "server/cli/": ["worker/"] };

/** Lets `files` import, of the project's own code, only the paths that begin with one of `allowed`. */
function layer(files, allowed, message, { typesFrom } = {}) {
  const outside = (paths) => `^@/(?!${paths.join("|")})`;
  const climbing = {
    regex: "^(\\./)?\\.\\./",
    message: "Import through @/, so that the direction can be checked.",
  };
  const patterns = [
    climbing,
    { regex: outside(typesFrom ? [...allowed, typesFrom] : allowed), message },
    ...(typesFrom ? [{ regex: `^@/${typesFrom}`, message, allowTypeImports: true }] : []),
  ];
  // That rule does not see import(). A selector's pattern cannot hold a slash.
  const dynamic = [climbing, { regex: outside(allowed), message }].map(({ regex, message }) => ({
    selector: `:matches(ImportExpression, TSImportType) Literal[value=/${regex.replaceAll("/", "\\x2F")}/]`,
    message,
  }));
  return {
    files,
    rules: {
      "@typescript-eslint/no-restricted-imports": ["error", { patterns }],
      "no-restricted-syntax": ["error", ...dynamic],
    },
  };
}

/** A layer for each folder. A file in a folder that is not listed keeps the first rule, which always fails. */
function ordered(files, folders, alsoAllowed) {
  const unlisted = { selector: "Program", message: "Give this folder its place in eslint.layers.mjs." };
  const message = "A folder imports only those before it in eslint.layers.mjs.";
  return [
    { files, rules: { "no-restricted-syntax": ["error", unlisted] } },
    ...folders.map((folder) =>
      layer([`${folder}**/*.ts`], [...upTo(folders, folder), ...alsoAllowed(folder)], message),
    ),
  ];
}

export const layers = [
  ...ordered(["server/**/*.ts"], SERVER_FOLDERS, (folder) => ALSO_ALLOWED[folder] ?? []),

  layer(
    ["worker/**/*.ts"],
    [...FEATURES, "worker/"],
    "The worker imports features, never the API or the CLI.",
  ),
  layer(
    ["worker/agents/**/*.ts"],
    [...FEATURES, "worker/agents/"],
    "Agents know of features, and of no driver.",
  ),
  ...ordered(["worker/drivers/*/**/*.ts"], DRIVER_FOLDERS, () => [
    ...FEATURES,
    "worker/agents/",
    "worker/drivers/(driver|drive-job)$",
  ]),

  layer(
    ["app/**/*.{ts,tsx}"],
    ["app/", "server/core/"],
    "Browser code takes server/core and the router's type.",
    {
      typesFrom: "server/api/router$",
    },
  ),
  layer(
    ["app/**/{page,layout}.tsx", "app/**/route.ts"],
    ["app/", "server/core/", "server/api/"],
    "Pages and routes reach features through server/api.",
  ),
];
