import path from "node:path";

/** A path inside Muster's own package. The launcher says where that is; tests run from it. */
export function packagePath(...segments: string[]): string {
  const root: unknown = Reflect.get(globalThis, Symbol.for("muster.packageRoot"));
  return path.join(/* turbopackIgnore: true */ typeof root === "string" ? root : process.cwd(), ...segments);
}
