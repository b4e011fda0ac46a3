import type { Place } from "../../host/Place.ts"
import { shellLine } from "../../host/ShellLine.ts"
import type { Policy } from "./Policy.ts"

/** Who is asking: the run's policy, and the limits of one call, which no `--allow` lifts. */
export interface Asker {
  readonly policy: Policy
  readonly place: Place
  /** The agent's working folder. */
  readonly folder: string
  readonly readOnly: boolean
  /** The workflow itself asks, as for `verify`, so the command is the user's and no agent's. */
  readonly isWorkflow?: boolean | undefined
  readonly bashCommandClamp?: ReadonlyArray<string> | undefined
  /** The only tools that the call has. */
  readonly tools?: ReadonlyArray<string> | undefined
  /** The workflow's own tools, which need no rule. */
  readonly customTools?: ReadonlyArray<{ readonly name: string; readonly readOnly: boolean }> | undefined
  /** Names of tools that the call lacks, or deny rules of its own. */
  readonly disallowedTools?: ReadonlyArray<string> | undefined
  /** The real paths of the files that hooks may run, which are protected. */
  readonly hookScripts?: ReadonlyArray<string> | undefined
  /** Whether the agent has already read or written a file as it is now, so that it holds no secret from the agent. */
  readonly knows?: (file: string) => boolean
  /** Whether a file holds nothing but the agent's own work and what git could bring back. */
  readonly owns?: (file: string) => boolean
}

/** Why not. `allow` holds the rules that together would permit it, and is empty if no rule can. */
export interface Refusal {
  readonly allowed: false
  readonly reason: string
  readonly allow: ReadonlyArray<string>
}

/** The real paths that a decision judged. A command that a rule permits may touch others, which its text does not show. */
export interface JudgedPaths {
  readonly read: ReadonlyArray<string>
  readonly written: ReadonlyArray<string>
  /** Files whose text goes to the agent. */
  readonly shown?: ReadonlyArray<string>
  /** Files that lose what is in them, whatever it is. */
  readonly replaced?: ReadonlyArray<string>
  /** Files that are added to, or changed where the agent quotes them. */
  readonly amended?: ReadonlyArray<string>
  /** Whether a shell's redirections, and not a file tool, write `replaced` and `amended`. */
  readonly redirects?: boolean
  /**
   * For a command line: whether it touches no file of the project but those in `read` and `written`, and those beneath
   * a folder in `read`. git also reads its repository, and commands such as `date` read the machine.
   */
  readonly isComplete?: boolean
  /** Files that a command line's file commands and redirections can make or change. */
  readonly authored?: ReadonlyArray<string>
  /** Files that those commands and redirections can make, change or remove. */
  readonly changed?: ReadonlyArray<string>
  /** Those in `authored` that will hold nothing but the agent's own work and what git could bring back. */
  readonly expendable?: ReadonlyArray<string>
}

/** Arguments that a command must be given, so that it leaves secrets out. `at` is the `end` of the word that they follow. */
export interface Addition {
  readonly at: number
  readonly args: ReadonlyArray<string>
}

/** `writes` is false only if the tool use is known to do nothing but read. */
export interface Grant {
  readonly allowed: true
  readonly writes: boolean
  readonly paths: JudgedPaths
  /** Whoever runs the command must make these, or refuse it. */
  readonly additions?: ReadonlyArray<Addition>
}

/** Whether a tool use may go ahead. */
export type Decision = Grant | Refusal

export const grant = (writes: boolean, paths: JudgedPaths = { read: [], written: [] }): Grant => ({
  allowed: true,
  writes,
  paths,
})

/** A refusal, with the rules that would lift it. */
export const refuse = (reason: string, ...allow: ReadonlyArray<string>): Refusal => ({ allowed: false, reason, allow })

/** A command line with its additions made. */
export const withAdditions = (command: string, additions: ReadonlyArray<Addition> = []): string =>
  additions
    .toSorted((a, b) => b.at - a.at)
    .reduce(
      (line, { at, args }) => `${line.slice(0, at)} ${args.map((arg) => shellLine([arg])).join(" ")}${line.slice(at)}`,
      command,
    )

/** The same asker, with more allow rules. */
export const alsoAllowing = (asker: Asker, rules: ReadonlyArray<string>): Asker => ({
  ...asker,
  policy: { ...asker.policy, allow: [...asker.policy.allow, ...rules] },
})
