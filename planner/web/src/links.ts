// The state in a URL: #VIEW?NAME=VALUE. A fragment is never sent to a server.

import { type FlagTable, findFlag } from "./flags";
import { groupByFlag, joinWords, splitWords } from "./shell";
import { exampleOf, type GivenFile, type State } from "./state";
import { fieldsOf, VIEWS, type View } from "./views";

/** Chat programs and mail cut longer links. It is an estimate. */
const MAX_VALUE_LENGTH = 16_000;
/** text:FIELD:NAME has a file's content, and blob:FIELD:NAME a token that only this page can turn into the file. */
const FILE_KEY = /^(text|blob):([^:]*):(.*)$/s;
const OFF = /^(0|false|no|off)$/i;
/** These flags change no machine, so a ranking's commands leave them out. */
const COST_GROUPS = ["Cost", "Renting"];

const tokens = new Map<Blob, string>();

function tokenFor(blob: Blob): string {
  const token = tokens.get(blob) ?? crypto.getRandomValues(new Uint32Array(2)).join("");
  tokens.set(blob, token);
  return token;
}

function blobFor(token: string): Blob | undefined {
  return [...tokens].find(([, other]) => other === token)?.[0];
}

export function canCarry(text: string): boolean {
  return text.length <= MAX_VALUE_LENGTH;
}

/** Whether someone who opens the link gets the same answer. */
export function fitsInLink({ values, files }: State): boolean {
  return [...values.values()].every(canCarry) && [...files.values()].every(({ data }) => typeof data === "string");
}

export function hashOf({ view, values, files }: State): string {
  const saved = new URLSearchParams([...values].filter(([, value]) => value && canCarry(value)));
  for (const [name, { field, data }] of files) {
    if (typeof data === "string") saved.set(`text:${field}:${name}`, data);
    else saved.set(`blob:${field}:${name}`, data ? tokenFor(data) : "");
  }
  return `#${view.id}?${saved}`;
}

/** A flag without a field goes to the other flags, where the program takes it or says what is wrong. */
function stateWith(view: View, settings: [string, string][], files: State["files"], table: FlagTable): State {
  const values = new URLSearchParams();
  const [command] = view.commands(values);
  const otherFlags: string[] = [];
  for (const [name, value] of settings) {
    const field = fieldsOf(view).find((candidate) => candidate.name === name);
    const isSwitch = findFlag(table, command, name)?.isSwitch;
    if (isSwitch && OFF.test(value)) continue;
    if (field?.kind === "flags") otherFlags.push(value);
    else if (!field) otherFlags.push(joinWords(isSwitch ? [`--${name}`] : [`--${name}`, value]));
    else if (field.kind === "files") values.append(name, value);
    else values.set(name, isSwitch ? "1" : value);
  }
  values.set("flags", otherFlags.join(" "));
  return { view, values, files };
}

export function stateOf(hash: string, table: FlagTable): State {
  const [, id, query] = /^#?([^?]*)(?:\?(.*))?$/s.exec(hash) ?? [];
  const view = Object.values(VIEWS).find((candidate) => candidate.id === id);
  if (!view || query === undefined) return exampleOf(view ?? VIEWS.plan);
  const settings: [string, string][] = [];
  const files = new Map<string, GivenFile>();
  for (const [key, value] of new URLSearchParams(query)) {
    const [, kind, field = "", name = ""] = FILE_KEY.exec(key) ?? [];
    if (kind) files.set(name, { field, data: kind === "text" ? value : blobFor(value) });
    else settings.push([key, value]);
  }
  return stateWith(view, settings, files, table);
}

function settingsIn(words: string[]): [string, string][] {
  return groupByFlag(words)
    .filter(([flag]) => flag?.startsWith("--"))
    .map(([flag = "", value]) => {
      const [, name = "", attached] = /^--([^=]*)(?:=(.*))?$/s.exec(flag) ?? [];
      return [name, attached ?? value ?? "1"];
    });
}

/** From a command line that an answer suggests to the link that runs it. */
export type Linker = (command: string) => string;

/** For the answers to `words`. A suggestion is `gpuplan FLAGS` or `gpuplan estimate FLAGS`. */
export function linkerFor(words: string[], files: State["files"], table: FlagTable): Linker {
  const costs = settingsIn(words).filter(([name]) => COST_GROUPS.includes(table.gpuplan?.[`--${name}`]?.group ?? ""));
  return (command) => {
    const suggested = splitWords(command) ?? [];
    const view = suggested[1] === "estimate" ? VIEWS.machine : VIEWS.plan;
    const settings = settingsIn(suggested);
    const isLeftOut = ([name]: [string, string]): boolean => settings.every(([other]) => other !== name);
    if (view === VIEWS.plan) settings.push(...costs.filter(isLeftOut));
    return hashOf(stateWith(view, settings, files, table));
  };
}
