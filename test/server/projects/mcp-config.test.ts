import { describe, expect, it } from "vitest";
import { describeMcpServer, readMcpServers } from "@/server/projects/mcp-config";
import { scratchFolder } from "@/test/support/scratch";

const readAll = (text, names = null) => readMcpServers(scratchFolder({ ".mcp.json": text }), names);
const readText = async (text) => (await readAll(text)).servers;
const read = (mcpServers) => readText(JSON.stringify({ mcpServers }));

describe("readMcpServers", () => {
  it("reads local and remote servers, and leaves variables unexpanded", async () => {
    const servers = await read({
      browser: { type: "stdio", command: "npx", args: ["browser", 9222], env: { TOKEN: "${TOKEN:-none}" } },
      docs: { type: "http", url: "${DOCS}/mcp" },
      old: { type: "sse", url: "https://old.invalid/sse" },
      off: { command: "x", disabled: true },
    });
    expect(servers).toEqual([
      { name: "browser", command: "npx", args: ["browser", "9222"], env: { TOKEN: "${TOKEN:-none}" } },
      { name: "docs", url: "${DOCS}/mcp", headers: {} },
      { name: "old", url: "https://old.invalid/sse", headers: {}, transport: "sse" },
    ]);
  });

  it("takes a missing or empty file, and one saved on Windows", async () => {
    expect([(await readMcpServers(scratchFolder())).servers, await readText("\n")]).toEqual([[], []]);
    expect(await readText('\uFEFF{\r\n"servers": {"a": {"command": "a"}}}\r\n')).toHaveLength(1);
  });

  it("leaves out Muster itself", async () => {
    const servers = await read({
      a: { command: "muster", args: ["mcp"] },
      b: { command: "node", args: ["/opt/app/server/launcher/muster.mjs", "mcp"] },
      c: { url: "http://127.0.0.1:4780/api/mcp" },
      d: { url: "https://shop.invalid/api/mcp" },
    });
    expect(servers.map(({ name }) => name)).toEqual(["d"]);
  });

  it("warns of each entry that it cannot use, and keeps the others", async () => {
    const text = JSON.stringify({
      good: { command: "a", perAgent: true, description: "Fine" },
      socket: { type: "ws", url: "wss://x.invalid" },
      empty: { args: [] },
      odd: { type: "http", serverUrl: "https://x.invalid" },
      ftp: { url: "ftp://x.invalid" },
      word: "npx",
      accent: { command: "café" },
      narrowed: { command: "a", disabledTools: ["erase"] },
    });
    const { servers, warnings } = await readAll(Buffer.from(text, "latin1"));
    expect(servers).toMatchObject([{ name: "good", perAgent: true }, { name: "narrowed" }]);
    expect(warnings).toEqual(
      [
        /"socket".*type is ws/,
        /"empty".*command: Give a command, or a url/,
        /"odd".*url: Give the server's address/,
        /"ftp".*must start with http/,
        /"word".*Give a command/,
        /"accent".*not UTF-8/,
        /"narrowed": disabledTools/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(await readAll(text, ["good"])).toMatchObject({ servers: [{ name: "good" }], warnings: [] });
  });

  it("names the fault in a broken file", async () => {
    await expect(readText('{\n"mcpServers": {},\n}')).rejects.toThrow(
      /\.mcp\.json.*not valid JSON at line 3/,
    );
    await expect(readText("[]")).rejects.toThrow("must look like");
    await expect(readText(" ".repeat(2_000_000))).rejects.toThrow("at most 1 MB");
  });
});

describe("describeMcpServer", () => {
  it("shows what will run and which variables it gets, but no secret", () => {
    const args = [
      "-y",
      "db@1.2",
      "--api-key",
      "hush",
      "--token=hush",
      "postgres://me:hush@db/app",
      "${HOME}",
    ];
    expect(describeMcpServer({ name: "a", command: "npx", args, env: { A: "hush", B: "${DB}" } })).toBe(
      "npx -y db@1.2 --api-key *** --token=*** postgres://***@db/app ${HOME} (sets A, B; reads DB)",
    );
    const headers = { Authorization: "Bearer hush" };
    expect(describeMcpServer({ name: "a", url: "https://x.invalid/mcp?key=hush", headers })).toBe(
      "https://x.invalid/mcp?***",
    );
  });

  it("does not let masking hide a command from the approver", () => {
    const args = ["-c", "TOKEN=hush;./other.sh http://x.invalid/?a|sh"];
    expect(describeMcpServer({ name: "a", command: "sh", args, env: {} })).toBe(
      'sh -c "TOKEN=***;./other.sh http://x.invalid/?***|sh"',
    );
  });
});
