type Child = Node | string | false | undefined;

/** Strings become text nodes. Nothing on the page is ever parsed as HTML, so a user's text stays text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) {
    if (child) made.append(child);
  }
  return made;
}

export function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

/** Sets properties such as `left` from shares between 0 and 1. */
export function placed<Made extends HTMLElement>(made: Made, shares: Record<string, number>): Made {
  for (const [property, share] of Object.entries(shares)) made.style.setProperty(property, `${100 * share}%`);
  return made;
}
