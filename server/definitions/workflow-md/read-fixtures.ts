import { hasText, invalid, type Line } from "./lines";
import type { Fixture } from "./markdown-workflow";
import { SYSTEM_VARIABLE } from "./placeholders";
import { isTableLine, readTable, type Row } from "./tables";
import { labelOf, readPattern, unquote, withoutBullet } from "./typed-text";

export const ID = "ID";
const SUCCESS_PATTERN = "Success Pattern";
export const AT_COMMIT = "At Commit";
export const JUDGE_NOTES = "Judge Notes";
const OPTIONAL = [SUCCESS_PATTERN, AT_COMMIT, JUDGE_NOTES];

export function readFixtures(lines: Line[]): Fixture[] {
  const listed = lines.find(
    (line) =>
      hasText(line) &&
      !isTableLine(line) &&
      (/\t|\w=/.test(line.text.trim()) || withoutBullet(line.text) !== line.text.trim()),
  );
  const table = readTable(lines);
  if (!table && listed && !/^(none|n a)$/.test(labelOf(listed.text))) {
    throw invalid(listed, "write fixtures as a table: | ID | a column per variable | Success Pattern |.");
  }
  if (!table) return [];
  const columns = table.header.cells.map(columnName);
  const twice = columns.find((name, index) => name && columns.indexOf(name) !== index);
  if (twice) throw invalid(table.header.line, `two columns are named "${twice}". Rename one.`);
  const ids = new Set<string>();
  return table.rows.map((row, index) => {
    const fixture = readFixture(row, columns, `f${index + 1}`);
    if (ids.has(fixture.id)) throw invalid(row.line, `two fixtures have the ID "${fixture.id}". Rename one.`);
    ids.add(fixture.id);
    return fixture;
  });
}

export function columnName(cell: string): string {
  const label = labelOf(cell);
  if (/^(id|fixture|fixture id)$/.test(label)) return ID;
  if (/^(expected )?success ?pattern( optional)?$/.test(label)) return SUCCESS_PATTERN;
  if (/^at ?commit( optional)?$/.test(label)) return AT_COMMIT;
  if (/^judge(?: s|s)? ?notes?( optional)?$/.test(label)) return JUDGE_NOTES;
  const name = cell
    .replace(/[*`"“”${}:]/g, "")
    .trim()
    .replace(/\s+/g, "_");
  return /[a-z][A-Z]/.test(name) || SYSTEM_VARIABLE.test(name) ? name : name.toLowerCase();
}

function readFixture({ line, cells }: Row, columns: string[], defaultId: string): Fixture {
  const missing = columns.slice(cells.length).find((name) => name && !OPTIONAL.includes(name));
  if (missing) throw invalid(line, `this row has no cell for "${missing}". Add one, even if it is empty.`);
  const cellOf = (name: string): string => unquote(cells[columns.indexOf(name)] ?? "");
  const variables = columns.filter((name) => name && name !== ID && !OPTIONAL.includes(name));
  const [pattern, atCommit, judgeNotes] = OPTIONAL.map((name) => cellOf(name).replace(/^[-–—]$/, ""));
  return {
    id: cellOf(ID) || defaultId,
    values: Object.fromEntries(variables.map((name) => [name, cellOf(name)])),
    successPattern: pattern ? readPattern(line, pattern, "either") : null,
    ...(atCommit && { atCommit }),
    ...(judgeNotes && { judgeNotes }),
  };
}
