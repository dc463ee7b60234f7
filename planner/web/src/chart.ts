// Charts are laid out in shares of their box, so their text keeps its size on any screen.

import type { Axis, Plot, Point, Series } from "./document";
import { element, placed } from "./dom";
import type { Linker } from "./links";

const SVG = "http://www.w3.org/2000/svg";
const COLOURS = 6;

interface Mark {
  point: Point;
  dot: HTMLElement;
}

function colourOf({ look }: Series): string {
  return `colour-${look % COLOURS}`;
}

function svgPath(className: string, path: string): SVGElement {
  const made = document.createElementNS(SVG, "path");
  made.setAttribute("class", className);
  made.setAttribute("d", path);
  return made;
}

function pathOf({ points, dots }: Series): string {
  const positions = points.map(({ x, y }) => `${x} ${1 - y}`);
  // A line of no length with round ends is a dot.
  return dots ? positions.map((position) => `M${position}h0`).join("") : `M${positions.join("L")}`;
}

function isLabelled(series: Series): boolean {
  return series.points.some((point) => point.text);
}

function drawing(plot: Plot): SVGElement {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 1 1");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("aria-hidden", "true");
  const grid = [...plot.x.ticks.map(({ at }) => `M${at} 0V1`), ...plot.y.ticks.map(({ at }) => `M0 ${1 - at}H1`)];
  svg.append(svgPath("grid", grid.join("")));
  for (const series of plot.series) {
    if (isLabelled(series) || series.points.length === 0) continue;
    svg.append(svgPath(`${series.dots ? "dots" : "curve"} ${colourOf(series)}`, pathOf(series)));
  }
  return svg;
}

function tickLabels(axis: Axis, side: "left" | "bottom"): HTMLElement[] {
  return axis.ticks.map(({ at, label }) =>
    placed(element("span", { class: `tick along-${side}` }, label), { [side]: at }),
  );
}

function axisTitle({ title, logarithmic }: Axis): string {
  return logarithmic && title ? `${title}, log scale` : title;
}

function legend(plot: Plot): HTMLElement {
  const keys = plot.series.map((series) => {
    const shape = isLabelled(series) ? "mark" : series.dots ? "dot" : "line";
    return element("li", {}, element("i", { class: `${shape} ${colourOf(series)}` }), series.name);
  });
  return element("ul", { class: "legend" }, ...keys);
}

function marksOf(plot: Plot): Mark[] {
  const marks = plot.series.flatMap((series) =>
    series.points
      .filter((point) => point.text)
      .map((point) => ({
        point,
        dot: placed(element("i", { class: `mark ${colourOf(series)}` }), { left: point.x, bottom: point.y }),
      })),
  );
  return marks.sort((first, second) => first.point.x - second.point.x);
}

function nearest(marks: Mark[], area: HTMLElement, event: MouseEvent): number {
  const box = area.getBoundingClientRect();
  const distances = marks.map(({ point }) =>
    Math.hypot(box.left + point.x * box.width - event.clientX, box.bottom - point.y * box.height - event.clientY),
  );
  return distances.indexOf(Math.min(...distances));
}

/** Lets the pointer and the arrow keys choose a point. Returns the line that names it. */
function makeExplorable(marks: Mark[], area: HTMLElement, linkTo: Linker): HTMLElement {
  const readout = element(
    "p",
    { class: "readout", "aria-live": "polite" },
    "Point at a machine, or use the arrow keys.",
  );
  let chosen = -1;
  const choose = (index: number): void => {
    const mark = marks[index];
    if (!mark || index === chosen) return;
    marks[chosen]?.dot.classList.remove("chosen");
    mark.dot.classList.add("chosen");
    chosen = index;
    readout.replaceChildren(element("a", { href: linkTo(mark.point.command ?? "") }, mark.point.text));
  };
  const open = (): void => readout.querySelector("a")?.click();
  area.tabIndex = 0;
  area.setAttribute("role", "group");
  area.append(...marks.map(({ dot }) => dot));
  area.addEventListener("pointermove", (event) => choose(nearest(marks, area, event)));
  area.addEventListener("pointerup", (event) => {
    choose(nearest(marks, area, event));
    // A finger cannot hover, so a tap only names the point.
    if (event.pointerType === "mouse" && event.button === 0) open();
  });
  area.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (event.key === "Enter") open();
    if (!step) return;
    event.preventDefault();
    choose(Math.max(chosen + step, 0));
  });
  return readout;
}

export function drawPlot(plot: Plot, linkTo: Linker): HTMLElement {
  const title = plot.y.title ? `${plot.title}, in ${axisTitle(plot.y)}` : plot.title;
  const area = element("div", { class: "area", role: "img", "aria-label": title }, drawing(plot));
  area.append(...tickLabels(plot.x, "left"), ...tickLabels(plot.y, "bottom"));
  area.style.marginLeft = `${Math.max(...plot.y.ticks.map(({ label }) => label.length)) + 1}ch`;
  const marks = marksOf(plot);
  return element(
    "figure",
    { class: "plot" },
    element("figcaption", {}, element("strong", {}, title), legend(plot)),
    area,
    element("p", { class: "axis-title" }, axisTitle(plot.x)),
    marks.length > 0 && makeExplorable(marks, area, linkTo),
  );
}
