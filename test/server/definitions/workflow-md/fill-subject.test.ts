import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fillSubject } from "@/server/definitions/workflow-md/fill-subject";
import { isStillRunning, resolvePollUrl } from "@/server/definitions/workflow-md/polling";

const trial = (values) => ({ fixture: { id: "f1", values, successPattern: null }, marker: "m1" });
const AWKWARD = [
  "'",
  '"',
  "`echo ran`",
  "$(echo ran)",
  "${HOME}",
  "$&",
  "\\",
  "*",
  "  ",
  "; echo ran",
  "\nEOF\n",
  "%s",
  "&a=",
  "#",
  "/",
  "é",
];
const values = fc
  .array(fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ maxLength: 3 })), { maxLength: 6 })
  .map((parts) => parts.join(""));

function run(shell, command, fixture) {
  const filled = fillSubject({ kind: "shell", command }, trial(fixture));
  const env = { PATH: process.env.PATH, HOME: "/home/test", ...filled.env };
  return execFileSync(shell, ["-c", filled.command], { env, cwd: tmpdir(), encoding: "utf8" });
}

/** Each prints the value between < and >. */
const POSITIONS = [
  "printf '<%s>' ${v}",
  'printf %s "<${v}>"',
  "printf %s '<${v}>'",
  `printf %s "$(printf '<%s>' \${v})"`,
  `printf %s "$(printf %s '<\${v}>')"`,
  'printf %s "$(printf %s "<${v}>")"',
  "out=`printf '<%s>' ${v}`; printf %s \"$out\"",
  "printf %s \"`printf '<%s>' ${v}`\"",
  "printf '<%s>' ${UNSET:-${v}}",
  "# it's a comment\nprintf '<%s>' ${v}",
  `printf %s "$(case a in a) printf '<%s>' \${v};; esac)"`,
  "cat <<EOF\n<${v}>\nEOF",
  "cat <<'EOF'\n<${v}>\nEOF",
  'cat <<-"EOF" | cat\n\t<${v}>\n\tEOF',
  `sh -c 'printf "<%s>" \${v}'`,
  `sh -c "printf %s '<\${v}>'"`,
];

describe.each(["sh", "bash"])("a value in a %s command", (shell) => {
  const positions = shell === "bash" ? [...POSITIONS, "printf %s $'<${v}>'", 'cat <<< "<${v}>"'] : POSITIONS;

  it("stays text in every quoting position", () => {
    const command = positions.map((position) => `${position}\nprintf '\\0'\n`).join("");
    const property = fc.property(values, (v) => {
      const printed = run(shell, command, { v }).split("\0").slice(0, -1);
      expect(printed.map((text) => text.trimEnd())).toEqual(positions.map(() => `<${v}>`));
    });
    fc.assert(property, { seed: 10, numRuns: 30, examples: [[AWKWARD.join("")], [""]] });
  });

  it("leaves the shell's own variables and escapes alone", () => {
    const command = "echo ${HOME} ${home} \\${home} '${HOME}' $((${n} + 1))\ncat <<'E'\n$HOME `a` \\ ${n}\nE";
    expect(run(shell, command, { home: "x${marker}", n: "2" })).toBe(
      "/home/test xm1 ${home} ${HOME} 3\n$HOME `a` \\ 2\n",
    );
  });

  it("must be a number to enter arithmetic", () => {
    expect(() => run(shell, "echo $((${n}))", { n: "two" })).toThrow("whole number");
  });
});

describe("a request", () => {
  const request = (parts) => ({
    kind: "http",
    method: "POST",
    url: "http://a.test",
    headers: {},
    body: null,
    pollUrl: null,
    ...parts,
  });

  it("keeps a value as text in the address and in a JSON body", () => {
    const subject = request({
      url: "${base}/a/x${v}?q=${v}",
      body: '{"a": "\\"${v}", "n": ${n}, "s": ${s}}',
    });
    const property = fc.property(
      values.filter((v) => !/^\.\.?$/.test(v)),
      (v) => {
        const filled = fillSubject(subject, trial({ base: "http://a.test:81/", v, n: "5", s: '1, "b": 2' }));
        const url = new URL(filled.url);
        expect([url.host, url.pathname.split("/").map(decodeURIComponent), [...url.searchParams]]).toEqual([
          "a.test:81",
          ["", "a", `x${v}`],
          [["q", v]],
        ]);
        expect(JSON.parse(filled.body)).toEqual({ a: `"${v}`, n: 5, s: '1, "b": 2' });
      },
    );
    fc.assert(property, { seed: 11 });
  });

  it("encodes a form, and takes other variables from the environment", () => {
    const subject = request({ body: "a=${v}", headers: { "x-key": "${KEY}" } });
    expect(fillSubject(subject, trial({ v: "1&b" }), { KEY: "k" })).toMatchObject({
      body: "a=1%26b",
      headers: { "x-key": "k" },
    });
    expect(() => fillSubject(subject, trial({ v: "" }))).toThrow(
      "${KEY} must be a fixture column or an environment variable",
    );
  });

  it("polls the address that the first response gives, until the work ends", () => {
    expect(resolvePollUrl("http://a.test:81/jobs/:id", '{"id":"a/b"}')).toBe("http://a.test:81/jobs/a%2Fb");
    expect(resolvePollUrl("http://a.test/jobs/:id", "{}")).toBeNull();
    expect(
      ["queued", "done", "failed"].map((status) => isStillRunning(200, JSON.stringify({ status }))),
    ).toEqual([true, false, false]);
  });
});

it("fills a prompt once, and gives a script the fixture as its args", () => {
  const fixture = trial({ a: "${b} ${marker}", b: "x" });
  expect(fillSubject({ kind: "agent", prompt: "${a} ${other}", systemPrompt: null }, fixture).prompt).toBe(
    "${b} m1 ${other}",
  );
  expect(fillSubject({ kind: "script", script: "s", args: null }, fixture).args).toBe(
    '{"a":"${b} m1","b":"x"}',
  );
});
