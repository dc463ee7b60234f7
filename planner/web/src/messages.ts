// What the page and its worker say to each other.

export interface Job {
  /** The program's name and its arguments. */
  words: string[];
  files: { name: string; data: Blob }[];
}

export interface Outcome {
  status: number;
  stdout: string;
  stderr: string;
}

/** The first message is the program itself: WebAssembly, gzipped, in base64. */
export type ToWorker = string | Job;
export type FromWorker = Outcome | { crash: string };
