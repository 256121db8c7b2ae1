import type { Page } from "playwright-core";

/** The last of that name, which is a dialog's own while one is open. */
export function button(page: Page, name: string) {
  return page.getByRole("button", { name, exact: true }).last();
}

/** A row of the run page's tree, by its state and label, as in "Working a.txt". */
export function agentRow(page: Page, name: string) {
  return page.getByRole("treeitem", { name });
}

export function expectStatus(page: Page, status: string) {
  return page.locator("main header").first().getByText(status, { exact: true }).waitFor();
}
