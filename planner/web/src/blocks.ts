import { drawPlot } from "./chart";
import type { Bar, Block, Finding, Table } from "./document";
import { element, placed } from "./dom";
import type { Linker } from "./links";

const FIRST_ROWS = 10;
const LONG_TABLE = 24;
const FIRST_NOTES = 2;
const PHONE_COLUMNS = 4;

/** Text in which a flag such as --budget is never broken after its dashes. */
function prose(text: string): (HTMLElement | string)[] {
  return text
    .split(/((?<![\w-])--[a-z][a-z-]*)/)
    .map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
}

function tableRow(table: Table, cells: string[], command: string | undefined, linkTo: Linker): HTMLElement {
  const linked = table.columns.findIndex((column) => !column.numeric);
  const row = element("tr", cells.slice(0, 2).includes("Total") ? { class: "total" } : {});
  table.columns.forEach(({ title, numeric }, index) => {
    const text = cells[index] ?? "";
    const content = command && index === linked ? [element("a", { href: linkTo(command) }, text)] : prose(text);
    row.append(
      element("td", { class: numeric ? "number" : index === linked ? "name" : "", "data-title": title }, ...content),
    );
  });
  return row;
}

function drawTable(table: Table, linkTo: Linker): HTMLElement {
  const titles = table.columns.map(({ title, numeric }) => element("th", numeric ? { class: "number" } : {}, title));
  const rows = (start: number, end?: number): HTMLElement[] =>
    table.rows.slice(start, end).map((cells, index) => tableRow(table, cells, table.commands[start + index], linkTo));
  // Only a list of choices is cut: in any other table, a hidden row could be the one that matters.
  const isCut = table.commands.length > LONG_TABLE;
  const body = element("tbody", {}, ...rows(0, isCut ? FIRST_ROWS : undefined));
  const scroller = element(
    "div",
    { class: table.columns.length > PHONE_COLUMNS ? "scroll many-columns" : "scroll" },
    element("table", {}, element("thead", {}, element("tr", {}, ...titles)), body),
  );
  if (!isCut) return scroller;
  const button = element("button", { type: "button", class: "quiet" }, `Show all ${table.rows.length}`);
  button.addEventListener("click", () => {
    const rest = rows(FIRST_ROWS);
    body.append(...rest);
    rest[0]?.querySelector("a")?.focus();
    button.remove();
  });
  return element("div", {}, scroller, button);
}

function drawFinding({ severity, code, message, explanation }: Finding): HTMLElement {
  return element(
    "div",
    { class: `finding ${severity}`, "data-code": code },
    element("strong", {}, severity),
    element("div", {}, ...[message, ...explanation].map((line) => element("p", {}, ...prose(line)))),
  );
}

function drawFindings(findings: Finding[]): HTMLElement {
  const notes = findings.filter(({ severity }) => severity === "note");
  const folded = notes.length > FIRST_NOTES + 1 ? notes.slice(FIRST_NOTES) : [];
  const shown = findings.filter((finding) => !folded.includes(finding));
  return element(
    "div",
    { class: "findings" },
    ...shown.map(drawFinding),
    folded.length > 0 &&
      element("details", {}, element("summary", {}, `${folded.length} more notes`), ...folded.map(drawFinding)),
  );
}

function drawBar({ label, text, tone, share, mark, parts }: Bar): HTMLElement {
  const track = element("div", { class: "track", "aria-hidden": "true" });
  const keys = parts.map((part, index) => {
    track.append(placed(element("i", { class: `colour-${index}` }), { width: part.share }));
    return element("li", {}, element("i", { class: `dot colour-${index}` }), `${part.name} ${part.text}`);
  });
  if (parts.length === 0) track.append(placed(element("i", { class: "whole" }), { width: share }));
  if (mark !== undefined) track.append(placed(element("b"), { left: mark }));
  return element(
    "div",
    { class: `bar ${tone}` },
    element("p", {}, element("strong", {}, label), element("span", {}, text)),
    track,
    keys.length > 0 && element("ul", { class: "legend" }, ...keys),
  );
}

export function drawBlock(block: Block, linkTo: Linker): HTMLElement {
  switch (block.type) {
    case "heading":
      return element("h3", {}, block.text);
    case "paragraph":
      return element("p", { class: block.bold ? "lead" : "remark" }, ...prose(block.text));
    case "facts":
      return element(
        "dl",
        {},
        ...block.rows.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, ...prose(text))]),
      );
    case "list":
      return element("ul", { class: "list" }, ...block.items.map((item) => element("li", {}, ...prose(item))));
    case "diagram":
      return element("pre", { tabindex: "0" }, block.lines.join("\n"));
    case "findings":
      return drawFindings(block.findings);
    case "banner":
      return element("p", { class: `banner ${block.tone}` }, element("strong", {}, block.word), " ", block.text);
    case "bars":
      return element(
        "figure",
        { class: "bars" },
        block.caption && element("figcaption", {}, block.caption),
        ...block.bars.map(drawBar),
      );
    case "table":
      return drawTable(block, linkTo);
    case "plot":
      return drawPlot(block, linkTo);
  }
}
