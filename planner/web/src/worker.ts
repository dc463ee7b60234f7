// Runs planner/web/main.cpp off the main thread. emscripten's loader is put before this script.

import type { FromWorker, Job, Outcome, ToWorker } from "./messages";

interface Program {
  FS: {
    filesystems: { WORKERFS: unknown };
    mkdir(path: string): void;
    chdir(path: string): void;
    mount(type: unknown, options: { blobs: Job["files"] }, path: string): void;
    unmount(path: string): void;
    getStream(descriptor: number): unknown;
    close(stream: unknown): void;
    open(path: string, mode: string): void;
    readFile(path: string): Uint8Array;
  };
  callMain(words: string[]): number;
  stackSave(): number;
  stackRestore(position: number): void;
}
declare function createProgram(options: { wasmBinary: ArrayBuffer; stdin: () => null }): Promise<Program>;

const FOLDER = "/files";

async function start(base64: string): Promise<Program> {
  const text = atob(base64);
  const gzipped = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) gzipped[index] = text.charCodeAt(index);
  const unzipped = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const program = await createProgram({ wasmBinary: await new Response(unzipped).arrayBuffer(), stdin: () => null });
  program.FS.mkdir(FOLDER);
  return program;
}

function run(program: Program, job: Job): Outcome {
  const { FS } = program;
  // A file that is opened takes the lowest free descriptor.
  for (const descriptor of [1, 2]) {
    FS.close(FS.getStream(descriptor));
    FS.open(`/tmp/${descriptor}`, "w");
  }
  FS.mount(FS.filesystems.WORKERFS, { blobs: job.files }, FOLDER);
  FS.chdir(FOLDER);
  // callMain leaves the arguments on the stack.
  const stack = program.stackSave();
  const status = program.callMain(job.words);
  program.stackRestore(stack);
  FS.chdir("/");
  FS.unmount(FOLDER);
  const textOf = (descriptor: number): string => new TextDecoder().decode(FS.readFile(`/tmp/${descriptor}`));
  return { status, stdout: textOf(1), stderr: textOf(2) };
}

let started: Promise<Program>;

addEventListener("message", async ({ data }: MessageEvent<ToWorker>) => {
  if (typeof data === "string") {
    started = start(data);
    return;
  }
  let reply: FromWorker;
  try {
    reply = run(await started, data);
  } catch (error) {
    reply = { crash: String(error) };
  }
  postMessage(reply);
});
