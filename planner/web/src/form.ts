import { element } from "./dom";
import { giveFiles } from "./files";
import { type Flag, type FlagTable, findFlag } from "./flags";
import { appliesTo } from "./request";
import { filledValues, holdsFile, removeFile, type State } from "./state";
import { type Field, fieldsOf } from "./views";

/** From `page names`, by the flag. */
export type Suggestions = Record<string, { value: string; label: string }[]>;

const FILE_BUTTONS = {
  model: "Use a config.json or GGUF file",
  text: "Use a file",
  file: "Choose a file",
  files: "Choose reports",
};

/** The fields of one view. It writes what the user enters into the state. */
export class Form {
  constructor(
    private readonly root: HTMLElement,
    private readonly state: State,
    private readonly table: FlagTable,
    private readonly onChange: () => void,
  ) {
    this.draw();
  }

  draw(): void {
    const { view } = this.state;
    const grid = (fields: Field[]): HTMLElement =>
      element("div", { class: "fields" }, ...fields.map((field) => this.row(field)));
    const more = element("details", {}, element("summary", {}, "More options"), grid(view.moreFields));
    more.open = view.moreFields.some((field) =>
      filledValues(field, this.state).some((value) => value !== view.example[field.name]),
    );
    this.root.replaceChildren(element("h2", {}, view.question), grid(view.fields), more);
    this.hideUnusedFields();
  }

  /** Shows the message beside its field, and clears all others. */
  showError(blamed?: Field, message = ""): void {
    for (const field of fieldsOf(this.state.view)) {
      const row = this.rowOf(field);
      const text = field === blamed ? message : "";
      const error = row.querySelector(".error");
      if (error && error.textContent !== text) error.textContent = text;
      row.querySelector(`#${field.name}`)?.setAttribute("aria-invalid", String(field === blamed));
      if (field === blamed) row.closest("details")?.setAttribute("open", "");
    }
  }

  fieldAt(target: EventTarget | null): Field | undefined {
    return fieldsOf(this.state.view).find((field) => target instanceof Node && this.rowOf(field).contains(target));
  }

  private rowOf(field: Field): HTMLElement {
    return this.root.querySelector(`[data-field="${field.name}"]`) as HTMLElement;
  }

  private hideUnusedFields(): void {
    const [command] = this.state.view.commands(this.state.values);
    for (const field of fieldsOf(this.state.view)) {
      // The model decides which command runs, so it is always there.
      const isNeeded = field.kind === "model" || (field.ifUnused && filledValues(field, this.state).length > 0);
      this.rowOf(field).hidden = !isNeeded && !appliesTo(command, field, this.table);
    }
  }

  private set(field: Field, value: string): void {
    this.state.values.set(field.name, value);
    this.hideUnusedFields();
    this.onChange();
  }

  private redraw(field: Field): void {
    this.rowOf(field).replaceWith(this.row(field));
    this.hideUnusedFields();
    this.rowOf(field).querySelector<HTMLElement>(`#${field.name}`)?.focus();
    this.onChange();
  }

  private row(field: Field): HTMLElement {
    const [command] = this.state.view.commands(this.state.values);
    const flag = findFlag(this.table, command, field.name);
    const row = element("div", { class: field.isWide ? "field wide" : "field", "data-field": field.name });
    const label = element("label", { for: field.name }, field.label);
    if (flag) label.title = `--${field.name}: ${flag.help}`;
    if (flag?.isSwitch) {
      row.classList.add("switch");
      row.append(this.checkbox(field), label);
    } else {
      row.append(label, ...this.controls(field, flag));
    }
    row.append(element("p", { class: "error", id: `${field.name}-error`, "aria-live": "polite" }));
    row.querySelector(`#${field.name}`)?.setAttribute("aria-describedby", `${field.name}-error`);
    return row;
  }

  private controls(field: Field, flag: Flag | undefined): HTMLElement[] {
    if (flag?.choices.length) return [this.select(field, flag.choices)];
    if (!field.kind || field.kind === "flags") return [this.textBox(field)];
    const names = filledValues(field, this.state);
    const isTyped = (field.kind === "model" || field.kind === "text") && !holdsFile(field, names[0] ?? "", this.state);
    if (isTyped) return [this.textBox(field), this.fileButton(field, FILE_BUTTONS[field.kind])];
    const button = this.fileButton(field, FILE_BUTTONS[field.kind]);
    button.id = field.name;
    return [element("ul", { class: "chips" }, ...names.map((name) => this.chip(field, name))), button];
  }

  private textBox(field: Field): HTMLElement {
    const attributes = {
      id: field.name,
      placeholder: field.placeholder ?? "",
      spellcheck: "false",
      autocapitalize: "none",
    };
    const box =
      field.kind === "text"
        ? element("textarea", { ...attributes, rows: "9" })
        : element("input", { ...attributes, type: "text", list: `${field.name}-names` });
    box.value = this.state.values.get(field.name) ?? "";
    box.addEventListener("input", () => this.set(field, box.value));
    return box;
  }

  private checkbox(field: Field): HTMLElement {
    const box = element("input", { id: field.name, type: "checkbox" });
    box.checked = filledValues(field, this.state).length > 0;
    box.addEventListener("change", () => this.set(field, box.checked ? "1" : ""));
    return box;
  }

  private select(field: Field, choices: string[]): HTMLElement {
    const value = this.state.values.get(field.name) ?? "";
    // A link may hold another spelling, or a wrong one.
    const options = [...new Set(["", ...choices, value])].map((choice) =>
      element("option", { value: choice }, field.choiceLabels?.[choice] ?? (choice || "Default")),
    );
    const select = element("select", { id: field.name }, ...options);
    select.value = value;
    select.addEventListener("change", () => this.set(field, select.value));
    return select;
  }

  private fileButton(field: Field, text: string): HTMLElement {
    const picker = element("input", { type: "file" });
    picker.multiple = field.kind === "files" || field.kind === "model";
    picker.addEventListener("change", async () => {
      await giveFiles([...(picker.files ?? [])], field, this.state);
      this.redraw(field);
    });
    const button = element("button", { type: "button", class: `pick ${field.kind}` }, text);
    button.addEventListener("click", () => picker.click());
    return button;
  }

  private chip(field: Field, name: string): HTMLElement {
    const remove = element("button", { type: "button", "aria-label": `Remove ${name}` }, "×");
    remove.addEventListener("click", () => {
      removeFile(field, name, this.state);
      this.redraw(field);
    });
    return element("li", {}, element("span", {}, name), remove);
  }
}

export function addSuggestions(suggestions: Suggestions): void {
  for (const [flag, names] of Object.entries(suggestions)) {
    const options = names.map(({ value, label }) => element("option", { value }, label));
    document.body.append(element("datalist", { id: `${flag.slice(2)}-names` }, ...options));
  }
}
