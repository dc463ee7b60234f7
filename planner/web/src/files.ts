// Files that are chosen or dropped. Only a name goes into the form, and the planner reads what it needs of the file.

import { canCarry } from "./links";
import { clearField, type State } from "./state";
import { type Field, fieldsOf, VIEWS, type View } from "./views";

const START_BYTES = 65_536;

/** A name that came in a link is free for the file that it waits for. */
function unusedName(name: string, { files }: State): string {
  let candidate = name;
  for (let number = 2; files.get(candidate)?.data !== undefined; number++)
    candidate = name.replace(/(\.[^.]*)?$/, ` (${number})$1`);
  return candidate;
}

/** Undefined for what cannot be read, such as a folder. Without its zeros, UTF-16 is plain enough to look at. */
async function startOf(file: File): Promise<string | undefined> {
  try {
    return (await file.slice(0, START_BYTES).text()).replaceAll("\0", "");
  } catch {
    return undefined;
  }
}

export async function firstUnreadable(files: File[]): Promise<File | undefined> {
  const starts = await Promise.all(files.map(startOf));
  return files[starts.indexOf(undefined)];
}

/** A config.json is small and public, so a link can carry it. Text that is not UTF-8 is left to the planner. */
async function contentOf(file: File, field: Field): Promise<Blob | string> {
  if (field.kind !== "model" || !/\.json$/i.test(file.name) || file.size > START_BYTES) return file;
  const text = await file.text();
  return canCarry(text) && !/[\uFFFD\0]/.test(text) ? text : file;
}

export async function giveFiles(files: File[], field: Field, state: State): Promise<void> {
  const { values } = state;
  if (field.kind !== "files") clearField(field, state);
  // Reports keep their order, because the first is the baseline.
  if (field.kind === "model") files.sort((first, second) => first.name.localeCompare(second.name));
  for (const file of files) {
    const data = await contentOf(file, field);
    const name = unusedName(file.name, state);
    state.files.set(name, { field: field.name, data });
    // The other parts of a split model are found through the first.
    const isNew = field.kind === "files" ? !values.getAll(field.name).includes(name) : !values.has(field.name);
    if (isNew) values.append(field.name, name);
  }
}

/** The names of the fields that take this kind of file. */
async function fieldNamesFor(file: File): Promise<string[]> {
  const start = (await startOf(file)) ?? "";
  if (start.startsWith("GGUF") || /\.gguf$/i.test(file.name)) return ["model"];
  if (/"schema"\s*:\s*"gpuplan/.test(start)) return ["plan", "list"];
  if (/"schema"\s*:\s*"gpubench|"results"\s*:|"machine"\s*:/.test(start)) return ["report"];
  if (/"(model_type|architectures|hidden_size)"\s*:/.test(start) || file.name === "config.json") return ["model"];
  return ["list", "report"];
}

/** Where a file belongs that was dropped on no field: in this view if it has a place for it. */
export async function placeFor(file: File, current: View): Promise<{ view: View; field: Field }> {
  const names = await fieldNamesFor(file);
  for (const view of [current, ...Object.values(VIEWS)]) {
    const field = fieldsOf(view).find(({ name }) => names.includes(name));
    if (field) return { view, field };
  }
  throw new Error(`No view has a field for ${file.name}.`);
}
