#!/usr/bin/env node
// Plain JavaScript with no dependencies: it has to run before anything is installed or compiled.
const MINIMUM_NODE = { major: 20, minor: 20 };

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < MINIMUM_NODE.major || (major === MINIMUM_NODE.major && minor < MINIMUM_NODE.minor)) {
  console.error(
    `Muster needs Node ${MINIMUM_NODE.major}.${MINIMUM_NODE.minor} or later, and this is ${process.version}. Install a newer Node and try again.`,
  );
  process.exit(2);
}

if (process.platform === "win32") {
  console.error(
    "Muster does not run on Windows, because it needs a POSIX shell. Install WSL (wsl --install), and run Muster inside it.",
  );
  process.exit(2);
}

const { prepare } = await import("./prepare.mjs");
const { runProgram } = await import("./run-program.mjs");
const words = process.argv.slice(2);
const servesBuild = words[0] === "serve" && !words.includes("--help") && process.env.MUSTER_DEV !== "1";
const root = await prepare({ dashboard: servesBuild });
Reflect.set(globalThis, Symbol.for("muster.packageRoot"), root);
runProgram(root, words[0] ?? "");
