import manifest from "./package.json" with { type: "json" };

/** Next.js has to bundle these. Every other runtime dependency is left to Node, which keeps the build short. */
const BUNDLED = ["next", "react", "react-dom", "@trpc/client", "@trpc/server", "zod"];

const CONTENT_SECURITY_POLICY = [
  "default-src 'self'",
  // Next.js streams a page as inline scripts, and React's development build uses eval.
  `script-src 'self' 'unsafe-inline'${process.env.NODE_ENV === "development" ? " 'unsafe-eval'" : ""}`,
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
].join("; ");

/** @type {import("next").NextConfig} */
const config = {
  serverExternalPackages: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
  // `npm run typecheck` does this, so that starting Muster need not.
  typescript: { ignoreBuildErrors: true, tsconfigPath: "app/tsconfig.next.json" },
  turbopack: {
    root: import.meta.dirname,
    // Muster reads its users' folders, and nothing is deployed from Next's trace of those reads.
    ignoreIssue: [{ path: /./, title: /Dynamic filesystem access/ }],
  },
  images: { unoptimized: true },
  poweredByHeader: false,
  agentRules: false,
  experimental: { cpus: 1, serverSourceMaps: false, turbopackSourceMaps: false },
  // A browser asks for it while a page's own icon link is not yet there, as after Back.
  rewrites: async () => [{ source: "/favicon.ico", destination: "/icon.svg" }],
  headers: async () => [
    {
      source: "/:path*",
      headers: [
        { key: "Content-Security-Policy", value: CONTENT_SECURITY_POLICY },
        { key: "X-Content-Type-Options", value: "nosniff" },
        { key: "X-Frame-Options", value: "DENY" },
        // Invitation and share links carry their secret in the address.
        { key: "Referrer-Policy", value: "same-origin" },
      ],
    },
    // These headers would replace those of the route, and a trial can leave any file.
    ...["/api/artifacts/:id", "/s/:token/artifact"].map((source) => ({
      source,
      headers: [
        { key: "Content-Security-Policy", value: "sandbox; default-src 'none'; frame-ancestors 'none'" },
      ],
    })),
  ],
};

export default config;
