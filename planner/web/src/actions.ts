// The buttons under the command line.

import { byId, element } from "./dom";
import { fitsInLink } from "./links";
import type { Outcome } from "./messages";
import type { State } from "./state";

async function copy(text: string, done: string): Promise<string> {
  try {
    await navigator.clipboard.writeText(text);
    return done;
  } catch {
    return "The browser did not allow copying. Select the text instead.";
  }
}

function save({ stdout, stderr }: Outcome, name: string): string {
  if (!stdout) return stderr;
  const href = URL.createObjectURL(new Blob([stdout], { type: "application/json" }));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
  return `Saved as ${name}.`;
}

export function connectActions(currentState: () => State, runAsJson: () => Promise<Outcome>): void {
  const onClick = (id: string, action: () => Promise<string>): void =>
    byId(id).addEventListener("click", async () => {
      byId("action-result").textContent = await action();
    });
  onClick("copy-command", () => copy(byId("command-line").textContent ?? "", "Copied."));
  onClick("copy-link", () => {
    const caveat = fitsInLink(currentState()) ? "" : " It cannot carry your file or list, so send that too.";
    return copy(location.href, `Copied.${caveat}`);
  });
  onClick("save-json", async () =>
    save(await runAsJson(), currentState().view.id === "plan" ? "plan.json" : "answer.json"),
  );
}
