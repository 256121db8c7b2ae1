import fs from "node:fs";
import path from "node:path";

const APP = path.join(import.meta.dirname, "../../app");

/** Every page and route handler in app/, by its pattern, such as /runs/[id]. */
export function listRoutes() {
  return fs
    .readdirSync(APP, { recursive: true, encoding: "utf8" })
    .filter((file) => /^(page\.tsx|route\.ts)$/.test(path.basename(file)))
    .map((file) => {
      const folders = file.split(path.sep).slice(0, -1);
      return {
        pattern: `/${folders.filter((folder) => !folder.startsWith("(")).join("/")}`,
        isInDashboard: folders[0] === "(dashboard)",
      };
    });
}
