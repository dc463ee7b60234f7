// From what the form holds to the commands that answer it.

import type { Flag, FlagTable } from "./flags";
import type { Job } from "./messages";
import { groupByFlag, splitWords } from "./shell";
import { filledValues, holdsFile, type State } from "./state";
import { type Field, fieldsOf } from "./views";

/** What the page itself finds wrong. Without a field, there is only nothing to answer yet. */
export class FormError extends Error {
  constructor(
    message: string,
    readonly field?: Field,
  ) {
    super(message);
  }
}

export const PASTED_FILE = "list.txt";

export function appliesTo(command: string, field: Field, table: FlagTable): boolean {
  return field.isOperand || field.kind === "flags" || table[command]?.[`--${field.name}`] !== undefined;
}

function isFileName(field: Field, value: string, state: State): boolean {
  if (holdsFile(field, value, state) || field.kind === "file" || field.kind === "files") return true;
  return field.kind === "model" && /\.(json|gguf)$/i.test(value);
}

function wordFor(field: Field, value: string, state: State): string {
  if (!isFileName(field, value, state)) return field.kind === "text" ? PASTED_FILE : value.trim();
  if (state.files.get(value)?.data === undefined)
    throw new FormError(`The page does not have ${value}. Choose the file, or drop it here.`, field);
  return value.startsWith("-") ? `./${value}` : value;
}

/** A command that only adds to the answer gets just the flags that it knows. */
function typedFlags(field: Field, text: string, known: Record<string, Flag> | undefined): string[] {
  const words = splitWords(text);
  if (!words) throw new FormError("A quote is opened and never closed. Close it.", field);
  if (!known) return words;
  return groupByFlag(words)
    .filter(([flag = ""]) => flag.replace(/=.*/s, "") in known)
    .flat();
}

function wordsOf(command: string, isMain: boolean, state: State, table: FlagTable): string[] {
  const words = command.split(" ");
  for (const field of fieldsOf(state.view)) {
    const flag = `--${field.name}`;
    for (const value of filledValues(field, state)) {
      if (!appliesTo(command, field, table)) {
        if (field.ifUnused) throw new FormError(field.ifUnused, field);
      } else if (field.kind === "flags") words.push(...typedFlags(field, value, isMain ? undefined : table[command]));
      else if (field.isOperand) words.push(wordFor(field, value, state));
      else if (table[command]?.[flag]?.isSwitch) words.push(flag);
      else words.push(flag, wordFor(field, value, state));
    }
  }
  return words;
}

function filesFor({ values, files }: State): Job["files"] {
  const contents = new Map([...files].map(([name, { data }]) => [name, data]));
  const pasted = values.get("list");
  if (pasted && !files.has(pasted)) contents.set(PASTED_FILE, pasted);
  return [...contents].flatMap(([name, data]) => (data === undefined ? [] : { name, data: new Blob([data]) }));
}

function requireOperand(state: State): void {
  const operand = fieldsOf(state.view).find((field) => field.isOperand);
  if (!operand || filledValues(operand, state).length > 0) return;
  if (operand.kind === "text") throw new FormError("Paste a parts list, or drop its file anywhere on this page.");
  throw new FormError("On the machine, run `gpubench all > report.json`. Then drop that file anywhere on this page.");
}

/** The first job answers, and the others add to its answer. Throws FormError. */
export function jobsFor(state: State, table: FlagTable): Job[] {
  requireOperand(state);
  const files = filesFor(state);
  return state.view
    .commands(state.values)
    .map((command, index) => ({ words: wordsOf(command, index === 0, state, table), files }));
}
