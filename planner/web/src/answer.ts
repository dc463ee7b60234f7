// The pane with the command line and the answer.

import { cardsOf, summaryOf } from "./cards";
import type { Page } from "./document";
import { byId, element } from "./dom";
import type { Linker } from "./links";
import { groupByFlag, joinWords } from "./shell";

/** `adding` is answered, while a second command still runs. */
export type Progress = "busy" | "adding" | "ready" | "refused";

/** The ranking goes after the answer, its shopping list and its notes. */
const CARDS_BEFORE_ADDITION = 3;

let addition: HTMLElement[] = [];

export function showProgress(progress: Progress): void {
  byId("answer").dataset.state = progress;
}

export function showCommand(words: string[] | undefined): void {
  byId("command").hidden = !words;
  // A line may break between flags, but not after the dashes of one.
  const groups = groupByFlag(words ?? []).map((group) =>
    element("span", { class: "flag-and-value" }, joinWords(group)),
  );
  byId("command-line").replaceChildren(...groups.flatMap((group, index) => (index > 0 ? [" ", group] : [group])));
  byId("action-result").textContent = "";
}

function showSummary(text: string): void {
  byId("summary").textContent = text;
  byId("summary").hidden = !text;
  byId("spoken").textContent = text;
}

export function showNotice(text: string): void {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

/** `warnings` is what the program printed beside its answer. */
export function showAnswer(page: Page, linkTo: Linker, warnings: string, expectsAddition: boolean): void {
  const cards = cardsOf(page, linkTo);
  // The earlier addition holds its place until the new one comes, so that the page does not jump.
  if (!expectsAddition) addition = [];
  for (const card of addition) card.classList.add("outdated");
  cards.splice(CARDS_BEFORE_ADDITION, 0, ...addition);
  byId("results").replaceChildren(...cards);
  byId("results").inert = false;
  showNotice(warnings);
  showSummary(summaryOf(page));
}

export function showAddition(page: Page | undefined, linkTo: Linker): void {
  for (const card of addition) card.remove();
  addition = page ? cardsOf(page, linkTo) : [];
  const cards = byId("results").children;
  cards[Math.min(CARDS_BEFORE_ADDITION, cards.length) - 1]?.after(...addition);
}

export function clearAnswer(notice = ""): void {
  addition = [];
  byId("results").replaceChildren();
  showNotice(notice);
  showSummary("");
}

/** The last answer stays while a word is half typed, but cannot be taken for the answer to what the form now holds. */
export function showRefusal(reason: string): void {
  const hasAnswer = byId("results").hasChildNodes();
  byId("results").inert = true;
  showNotice(hasAnswer ? `${reason} The faded answer is from before this change.` : reason);
  showSummary("");
}
