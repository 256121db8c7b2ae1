import fs from "node:fs";
import path from "node:path";
import axe from "axe-core";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, describe, expect, onTestFinished } from "vitest";

const PROGRAM_NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
const WAIT_MS = 60_000;

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

export const chromiumPath =
  process.env.MUSTER_TEST_CHROMIUM ||
  (process.env.PATH ?? "")
    .split(path.delimiter)
    .flatMap((folder) => PROGRAM_NAMES.map((name) => path.join(folder, name)))
    .concat(MAC_CHROME)
    .find((file) => fs.existsSync(file));

let launched: ReturnType<typeof chromium.launch> | undefined;

/** `describe` for tests that call `openPage`. Without Chromium they are skipped, and say how to get it. */
export function describeInBrowser(title: string, tests: () => void) {
  if (!chromiumPath) {
    describe.skip(`${title} (needs Chromium: apt-get install chromium, or set MUSTER_TEST_CHROMIUM)`, tests);
    return;
  }
  describe(title, () => {
    afterAll(async () => {
      await (await launched)?.close();
      launched = undefined;
    });
    tests();
  });
}

interface PageOptions extends BrowserContextOptions {
  /** Console errors that the test causes on purpose, such as /status of 401/ or /net::ERR_/. */
  expectedErrors?: RegExp;
  /** Another server of the test, which the page may go to. */
  otherOrigin?: string;
}

/**
 * A page in a browser profile of its own, on which `goto` takes paths. It is signed in when `server` has a cookie.
 * A console error, an uncaught exception or a request to any other address fails the test.
 */
export async function openPage(server: { url: string; cookie?: string }, options: PageOptions = {}) {
  const { expectedErrors, otherOrigin, ...contextOptions } = options;
  launched ??= chromium.launch({
    executablePath: chromiumPath,
    args: ["--disable-gpu"],
    env: { PATH: process.env.PATH },
  });
  const context = await (
    await launched
  ).newContext({
    // Painting animations without a GPU costs more than all else that a page does.
    reducedMotion: "reduce",
    baseURL: server.url,
    ...contextOptions,
  });
  context.setDefaultTimeout(WAIT_MS);
  if (server.cookie) {
    const [name, value] = server.cookie.split("=");
    await context.addCookies([{ name, value, url: server.url }]);
  }

  const problems: string[] = [];
  context.on("weberror", (uncaught) => problems.push(`Uncaught: ${uncaught.error().stack}`));
  context.on("console", (message) => {
    if (message.type() !== "error" || expectedErrors?.test(message.text())) return;
    problems.push(`Console: ${message.text()} (${message.location().url})`);
  });
  context.on("request", (request) => {
    if (![server.url, otherOrigin].includes(new URL(request.url()).origin))
      problems.push(`Outside request: ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  return context.newPage();
}

/** Opens a dashboard page, and waits until its script runs: a click before that would do nothing. */
export async function visit(page: Page, address: string) {
  await page.goto(address);
  await page.locator("[data-interactive]").waitFor();
}

/** Fails on any serious or critical finding of axe in what the page shows now. */
export async function expectAccessible(page: Page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
  const findings = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
  expect(findings).toEqual([]);
}

/** Fails when the page scrolls sideways or cuts text short. Bars, menus and the rows of a tree stay on one line. */
export async function expectWholeText(page: Page) {
  const cut = await page.evaluate(() =>
    [...document.querySelectorAll("main, main *, [role=dialog], [role=dialog] *")]
      .filter((element) => !element.closest("nav, h1, select, [role=combobox], [role=tree], .sr-only"))
      .filter((element) => {
        const { textOverflow, webkitLineClamp } = getComputedStyle(element);
        const mustFit = textOverflow === "ellipsis" || element.matches("main, [role=dialog]");
        const isClamped = webkitLineClamp !== "none" && element.scrollHeight > element.clientHeight;
        return isClamped || (mustFit && element.scrollWidth > element.clientWidth);
      })
      .map((element) => `${element.tagName}: ${element.textContent.slice(0, 80)}`),
  );
  expect.soft(cut, `${page.url()} cuts text short`).toEqual([]);
}
