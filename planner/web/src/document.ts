// What reports/document/render_page.cpp writes.

export type Tone = "good" | "doubtful" | "bad";

export interface KeyFigure {
  name: string;
  value: string;
  unit: string;
  note: string;
}

export interface Finding {
  severity: "note" | "warning" | "error";
  code: string;
  message: string;
  explanation: string[];
}

export interface Table {
  type: "table";
  columns: { title: string; numeric: boolean }[];
  rows: string[][];
  commands: string[];
}

export interface Bar {
  label: string;
  text: string;
  tone: Tone;
  share: number;
  mark?: number;
  parts: { name: string; share: number; text: string }[];
}

export interface Axis {
  title: string;
  logarithmic: boolean;
  ticks: { at: number; label: string }[];
}

export interface Point {
  x: number;
  y: number;
  text?: string;
  command?: string;
}

export interface Series {
  name: string;
  dots: boolean;
  look: number;
  points: Point[];
}

export interface Plot {
  type: "plot";
  title: string;
  x: Axis;
  y: Axis;
  series: Series[];
}

export type Block =
  | { type: "heading"; text: string }
  | { type: "paragraph"; text: string; bold: boolean }
  | { type: "facts"; rows: [string, string][] }
  | { type: "list"; items: string[] }
  | { type: "diagram"; lines: string[] }
  | { type: "findings"; findings: Finding[] }
  | { type: "banner"; tone: Tone; word: string; text: string }
  | { type: "bars"; caption: string; bars: Bar[] }
  | Table
  | Plot;

export interface Page {
  title: string;
  figures: KeyFigure[];
  blocks: Block[];
}

/** Flags such as --format and --help print something else, which is shown as it is. */
export function pageOf(output: string): Page {
  if (output.startsWith('{"title":')) return JSON.parse(output);
  return { title: "Output", figures: [], blocks: [{ type: "diagram", lines: output.split("\n") }] };
}
