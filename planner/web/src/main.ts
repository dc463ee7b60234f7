// Keeps the URL, the form and the answer in step.

import { connectActions } from "./actions";
import { clearAnswer, showAddition, showAnswer, showCommand, showNotice, showProgress, showRefusal } from "./answer";
import { fieldToBlame } from "./blame";
import { pageOf } from "./document";
import { byId, element } from "./dom";
import { firstUnreadable, giveFiles, placeFor } from "./files";
import type { FlagTable } from "./flags";
import { addSuggestions, Form } from "./form";
import { hashOf, linkerFor, stateOf } from "./links";
import type { Job, Outcome } from "./messages";
import { Planner } from "./planner";
import { FormError, jobsFor } from "./request";
import { exampleOf, type State } from "./state";
import { type Field, VIEWS, type View } from "./views";

/** Safari refuses more than ten changes of the URL a second. */
const URL_DELAY_MS = 150;

function withoutProgramName(stderr: string): string {
  return stderr.replace(/^gpu(plan|bench): /gm, "").trim();
}

class App {
  private state: State;
  private form!: Form;
  private mainJob: Job | undefined;
  /** What each view held when it was left. */
  private readonly states = new Map<View, State>();
  private isAnswering = false;
  private isOutdated = false;
  private urlTimer = 0;

  constructor(
    private readonly planner: Planner,
    private readonly table: FlagTable,
  ) {
    this.state = stateOf(location.hash, table);
  }

  async start(): Promise<void> {
    addEventListener("popstate", () => this.follow());
    addEventListener("dragover", (event) => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    });
    addEventListener("drop", (event) => this.drop(event));
    // The entry that a link leaves behind must hold what was typed last.
    addEventListener("click", () => this.saveUrl(), true);
    byId("form").addEventListener("submit", (event) => event.preventDefault());
    byId("summary").addEventListener("click", () => byId("answer").scrollIntoView());
    connectActions(
      () => this.state,
      () =>
        this.planner.run({
          files: this.mainJob?.files ?? [],
          words: [...(this.mainJob?.words ?? []), "--format", "json"],
        }),
    );
    await this.open(this.state);
  }

  private saveUrl(): void {
    if (!this.urlTimer) return;
    clearTimeout(this.urlTimer);
    this.urlTimer = 0;
    history.replaceState(null, "", hashOf(this.state));
  }

  private follow(): void {
    clearTimeout(this.urlTimer);
    this.urlTimer = 0;
    const state = stateOf(location.hash, this.table);
    const isFromAnswer = byId("answer").contains(document.activeElement);
    const isFromTab = byId("views").contains(document.activeElement);
    this.open(state);
    if (isFromAnswer) {
      byId("answer").focus({ preventScroll: true });
      byId("answer").scrollIntoView();
    }
    if (isFromTab) byId("views").querySelector<HTMLElement>("[aria-current]")?.focus();
  }

  private open(state: State): Promise<void> {
    if (state.view !== this.state.view) clearAnswer();
    this.state = state;
    this.states.set(state.view, state);
    this.form = new Form(byId("form"), state, this.table, () => this.onEdit());
    document.title = `${state.view.tab} · gpuplan`;
    this.drawTabs();
    return this.answerLatest();
  }

  private stateFor(view: View): State {
    return this.states.get(view) ?? exampleOf(view);
  }

  private drawTabs(): void {
    const tabs = Object.values(VIEWS).map((view) => {
      const tab = element("a", { href: hashOf(this.stateFor(view)) }, view.tab);
      if (view === this.state.view) tab.setAttribute("aria-current", "page");
      return tab;
    });
    byId("views").replaceChildren(...tabs);
  }

  private onEdit(): void {
    this.urlTimer ||= setTimeout(() => this.saveUrl(), URL_DELAY_MS);
    byId("views").querySelector("[aria-current]")?.setAttribute("href", hashOf(this.state));
    this.answerLatest();
  }

  private async drop(event: DragEvent): Promise<void> {
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    const target = this.form.fieldAt(event.target);
    const unreadable = await firstUnreadable(files);
    if (unreadable)
      return showNotice(
        `${unreadable.name} cannot be read, so nothing has changed. If it is a folder, drop the files in it.`,
      );
    // The entry that Back returns to must not get the new files.
    this.saveUrl();
    const groups = new Map<Field, { view: View; files: File[] }>();
    let view = this.state.view;
    for (const file of files) {
      const place = target?.kind && target.kind !== "flags" ? { view, field: target } : await placeFor(file, view);
      view = place.view;
      groups.set(place.field, { view, files: [...(groups.get(place.field)?.files ?? []), file] });
    }
    for (const [field, group] of groups) {
      const state = this.stateFor(group.view);
      this.states.set(group.view, state);
      await giveFiles(group.files, field, state);
    }
    history.pushState(null, "", hashOf(this.stateFor(view)));
    await this.open(this.stateFor(view));
  }

  /** Keys that are pressed while a command runs lead to one more run, and not to one each. */
  private async answerLatest(): Promise<void> {
    this.isOutdated = true;
    showProgress("busy");
    if (this.isAnswering) return;
    this.isAnswering = true;
    try {
      while (this.isOutdated) {
        this.isOutdated = false;
        await this.answer();
      }
    } finally {
      this.isAnswering = false;
    }
  }

  private async answer(): Promise<void> {
    const [job, additionalJob] = this.jobs();
    this.mainJob = job;
    showCommand(job?.words);
    if (!job) return showProgress("refused");
    const outcome = await this.planner.run(job);
    if (this.isOutdated) return;
    if (!outcome.stdout) return this.refuse(outcome);
    this.form.showError();
    const linkTo = linkerFor(job.words, this.state.files, this.table);
    showAnswer(pageOf(outcome.stdout), linkTo, withoutProgramName(outcome.stderr), additionalJob !== undefined);
    if (additionalJob) {
      showProgress("adding");
      const { stdout } = await this.planner.run(additionalJob);
      if (this.isOutdated) return;
      showAddition(stdout ? pageOf(stdout) : undefined, linkTo);
    }
    showProgress("ready");
  }

  /** Empty, with the reason shown, if the form cannot be answered. */
  private jobs(): Job[] {
    try {
      return jobsFor(this.state, this.table);
    } catch (error) {
      if (!(error instanceof FormError)) throw error;
      if (error.field) {
        this.blame(error.field, error.message);
      } else {
        this.form.showError();
        clearAnswer(error.message);
      }
      return [];
    }
  }

  private refuse({ stderr }: Outcome): void {
    const message = withoutProgramName(stderr) || "The command printed nothing.";
    this.blame(fieldToBlame(message, this.state), message);
    showProgress("refused");
  }

  private blame(field: Field | undefined, message: string): void {
    const text = message.replace(`--${field?.name}: `, "");
    this.form.showError(field, text);
    showRefusal(field ? `There is no answer until “${field.label}” is corrected.` : message);
  }
}

async function main(): Promise<void> {
  const planner = new Planner();
  const flags = await planner.run({ words: ["flags"], files: [] });
  if (!flags.stdout) return clearAnswer(`${flags.stderr} It needs a browser of 2023 or later.`);
  await new App(planner, JSON.parse(flags.stdout)).start();
  const names = await planner.run({ words: ["names"], files: [] });
  addSuggestions(JSON.parse(names.stdout));
}

main();
