// Command lines as a POSIX shell reads them.

function quoted(word: string): string {
  if (/^[\w%+,./:=@-]+$/.test(word)) return word;
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export function joinWords(words: string[]): string {
  return words.map(quoted).join(" ");
}

const PIECE = /'([^']*)'|"([^"]*)"|\\(.)|([^\s'"\\]+)/gs;
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/gs;

/** Undefined if a quote is left open. */
export function splitWords(line: string): string[] | undefined {
  if (line.replace(WORD, "").trim()) return undefined;
  return (line.match(WORD) ?? []).map((word) => word.replace(PIECE, "$1$2$3$4"));
}

/** Each flag with the words that follow it. Words before the first flag are a group too. */
export function groupByFlag(words: string[]): string[][] {
  const groups: string[][] = [];
  for (const word of words) {
    const last = groups.at(-1);
    if (last && !word.startsWith("--")) last.push(word);
    else groups.push([word]);
  }
  return groups;
}
