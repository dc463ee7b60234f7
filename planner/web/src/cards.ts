import { drawBlock } from "./blocks";
import type { KeyFigure, Page } from "./document";
import { element } from "./dom";
import type { Linker } from "./links";

function titleOf(page: Page): string {
  const title = page.title.replace(/^gpu(plan|bench):? /, "");
  // A title may start with a model's name, whose letters must stay as they are.
  return title.replace(
    /^(a|no|language|check:|comparison|break-even)( |$)/,
    (word) => word.charAt(0).toUpperCase() + word.slice(1),
  );
}

function drawFigure({ name, value, unit, note }: KeyFigure): HTMLElement {
  return element(
    "div",
    { class: "figure" },
    element("span", {}, name),
    element("strong", {}, value, unit && element("small", {}, ` ${unit}`)),
    element("span", {}, note),
  );
}

/** One card for the answer, and one for each heading after it. */
export function cardsOf(page: Page, linkTo: Linker): HTMLElement[] {
  const newCard = (title: string): HTMLElement => element("section", { class: "card" }, element("h2", {}, title));
  let card = newCard(titleOf(page));
  const cards = [card];
  for (const block of page.blocks) {
    if (block.type === "heading") {
      card = newCard(block.text);
      cards.push(card);
    } else {
      card.append(drawBlock(block, linkTo));
    }
  }
  if (page.figures.length > 0) {
    // A verdict comes before the figures that it qualifies.
    const before = cards[0]?.querySelector(".banner") ?? cards[0]?.firstElementChild;
    before?.after(element("div", { class: "figures" }, ...page.figures.map(drawFigure)));
  }
  return cards.filter((made, index) => index === 0 || made.childElementCount > 1);
}

/** The answer in one line, for a phone's bar and for screen readers. */
export function summaryOf(page: Page): string {
  const verdicts = page.blocks.flatMap((block) => (block.type === "banner" ? [block.word] : []));
  const [lead] = page.blocks.flatMap((block) => (block.type === "paragraph" && block.bold ? [block.text] : []));
  const figures = page.figures.slice(0, 2).map(({ value, unit }) => `${value} ${unit}`.trim());
  return [...verdicts, ...(lead ? [lead] : figures)].join(" · ") || titleOf(page);
}
