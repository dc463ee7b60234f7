// What `page flags` prints.

export interface Flag {
  isSwitch: boolean;
  /** Its heading in the help. */
  group: string;
  help: string;
  choices: string[];
}

/** By the command, such as "gpuplan rank", and then by the flag. */
export type FlagTable = Record<string, Record<string, Flag>>;

/** Commands of one program describe a flag differently, and the one that lists its choices says most. */
export function findFlag(table: FlagTable, command: string, name: string): Flag | undefined {
  const [program = ""] = command.split(" ");
  const known = Object.entries(table)
    .filter(([other]) => other.startsWith(program))
    .flatMap(([, flags]) => flags[`--${name}`] ?? []);
  return known.find((flag) => flag.choices.length > 0) ?? known[0];
}
