import * as CommandLine from "effect/process/CommandLine"
import * as Result from "effect/Result"

/**
 * The line that a POSIX shell reads as exactly these words. `CommandLine.display` is only for showing: it spells line
 * ends and tabs out, which changes the command. A word with a NUL, which no program can be given, is spelt out here too.
 */
export const shellLine = (argv: ReadonlyArray<string>): string =>
  Result.getOrElse(CommandLine.join(argv, { format: "posix" }), () => CommandLine.display(argv, { format: "posix" }))
