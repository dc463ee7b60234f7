import { byId } from "./dom";
import type { FromWorker, Job, Outcome } from "./messages";

const NOT_TESTED = 3;

/** Runs commands in a worker, one at a time. */
export class Planner {
  private worker: Worker | undefined;
  private last: Promise<unknown> = Promise.resolve();

  run(job: Job): Promise<Outcome> {
    const outcome = this.last.then(() => this.send(job));
    this.last = outcome;
    return outcome;
  }

  private start(): Worker {
    // A page on disk may not load a worker from a file, but may make one from text.
    const script = new Blob([byId("worker-script").textContent ?? ""], { type: "text/javascript" });
    const worker = new Worker(URL.createObjectURL(script));
    worker.postMessage(byId("program").textContent);
    return worker;
  }

  private async send(job: Job): Promise<Outcome> {
    this.worker ??= this.start();
    const worker = this.worker;
    const reply = await new Promise<FromWorker>((resolve) => {
      worker.onmessage = (event: MessageEvent<FromWorker>) => resolve(event.data);
      worker.onerror = (event) => resolve({ crash: event.message });
      worker.postMessage(job);
    });
    if (!("crash" in reply)) return reply;
    // Its memory may be in any state, so the next command gets a new one.
    worker.terminate();
    this.worker = undefined;
    return { status: NOT_TESTED, stdout: "", stderr: `The planner stopped with an unexpected error: ${reply.crash}` };
  }
}
