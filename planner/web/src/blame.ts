import { PASTED_FILE } from "./request";
import { filledValues, type State } from "./state";
import { type Field, fieldsOf } from "./views";

/** The field that a program's error is about. A message starts with its cause, and names other flags as remedies. */
export function fieldToBlame(message: string, state: State): Field | undefined {
  const fields = fieldsOf(state.view);
  const filled = fields.filter((field) => filledValues(field, state).length > 0);
  const typed = (state.values.get("flags") ?? "").split(/[\s=]+/);
  const fieldOfFlag = (flag: string): Field | undefined =>
    fields.find((field) => (typed.includes(flag) ? field.kind === "flags" : `--${field.name}` === flag));
  const namesValueOf = (field: Field): boolean => {
    if (field.kind === "text" && message.includes(PASTED_FILE)) return true;
    // It may name another part of a split model.
    if (field.kind === "model" && /\.gguf:/i.test(message)) return true;
    const isFile = field.kind !== undefined && field.kind !== "flags";
    return filledValues(field, state).some(
      (value) => message.includes(`'${value.trim()}'`) || (isFile && message.includes(value)),
    );
  };
  const named = (message.match(/--[a-z][a-z-]*/g) ?? []).map(fieldOfFlag);

  if (message.startsWith("--") && named[0]) return named[0];
  return (
    filled.find(namesValueOf) ??
    named.find((field) => field && filled.includes(field)) ??
    filled.find((field) => field.kind === "flags") ??
    named.find((field) => field)
  );
}
