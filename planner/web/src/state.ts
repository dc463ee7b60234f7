import type { Field, View } from "./views";

export interface GivenFile {
  field: string;
  /** Text travels in a link, and a blob does not. Undefined if a link named a file that this page was never given. */
  data: Blob | string | undefined;
}

/** What the form holds. */
export interface State {
  view: View;
  /** By the field's name. A switch is "1", and a file is its name. */
  values: URLSearchParams;
  /** By name. Each state has its own, because two machines' reports are often both called report.json. */
  files: Map<string, GivenFile>;
}

export function exampleOf(view: View): State {
  return { view, values: new URLSearchParams(view.example), files: new Map() };
}

export function filledValues(field: Field, { values }: State): string[] {
  return values.getAll(field.name).filter((value) => value.trim());
}

export function holdsFile(field: Field, name: string, { files }: State): boolean {
  return files.get(name)?.field === field.name;
}

export function clearField(field: Field, { values, files }: State): void {
  values.delete(field.name);
  for (const [name, file] of files) {
    if (file.field === field.name) files.delete(name);
  }
}

/** A field for one value also loses the other parts of a split model. */
export function removeFile(field: Field, name: string, state: State): void {
  if (field.kind !== "files") {
    clearField(field, state);
    return;
  }
  const others = filledValues(field, state).filter((value) => value !== name);
  state.values.delete(field.name);
  for (const other of others) state.values.append(field.name, other);
  state.files.delete(name);
}
