/** A bash command line, taken apart. */
import { expandStars, from } from "../../host/Paths.ts"

/** One word of a command. */
export interface ShellWord {
  /** As it was typed. */
  readonly source: string
  /** Without its quotes. In a `glob`, every wildcard is widened to `*`. */
  readonly value: string
  /** An `unknown` word depends on a variable or on a command's output, and may become any number of words. */
  readonly kind: "literal" | "glob" | "unknown"
  /** Where it ends in its command, if more words can be put there. */
  readonly end?: number | undefined
  /** What an `unknown` word is made of, if all of that comes from the line itself. */
  readonly pieces?: ReadonlyArray<Piece> | undefined
}

/** Where the text of a variable or a substitution comes from. `stages` are the commands of a pipeline. */
export type Source = (
  | { readonly _tag: "Text"; readonly text: string }
  | { readonly _tag: "Output"; readonly stages: ReadonlyArray<Step> }
  | { readonly _tag: "Lines"; readonly stages: ReadonlyArray<Step> }
  | { readonly _tag: "Loop"; readonly words: ReadonlyArray<ShellWord>; readonly folders: Folders }
) & {
  /** Whether the line sets the variable again. */
  isRebound?: boolean
}

export type Piece = string | { readonly source: Source; readonly quoted: boolean }

/** The folders that a command could run in, from the one where the line starts; `undefined` if they are unknown. */
export type Folders = ReadonlyArray<string> | undefined

/** A simple command. */
export interface Step {
  /** Its `NAME=value` prefixes, as typed. */
  readonly assignments: ReadonlyArray<string>
  readonly words: ReadonlyArray<ShellWord>
  readonly folders: Folders
  /** Whether its output goes to a file. */
  readonly redirected: boolean
  /** Whether its output goes straight to the agent: to no pipe, substitution or file, not even `/dev/null`. */
  readonly shown?: boolean
  /** The plain commands whose output is piped to it. */
  readonly input?: ReadonlyArray<Step> | undefined
  /** Whether it is in a loop. */
  readonly repeats?: boolean
  /** Whether it is the `read` of a `while read` loop. */
  readonly readsLine?: boolean
  /** Whether its standard input is that of such a loop. */
  readonly sharesInput?: boolean
  /** The step as it was typed, if this is one of the commands that it amounts to. */
  readonly typed?: Step
}

/** A file that the shell itself opens. */
export interface Opened {
  readonly target: ShellWord
  readonly writes: boolean
  /** Whether it is emptied first. */
  readonly truncates: boolean
  readonly folders: Folders
}

/** Everything that a command line could do. */
export interface Line {
  readonly steps: ReadonlyArray<Step>
  readonly opened: ReadonlyArray<Opened>
  readonly opaque: boolean
}

/** A word that is exactly this text. */
export const literal = (value: string): ShellWord => ({ source: value, value, kind: "literal" })

/** The folders as absolute paths, for a line that starts in `start`. If they are unknown, that one is the best guess. */
export const foldersOf = (start: string, folders: Folders): ReadonlyArray<string> =>
  (folders ?? ["."]).map((folder) => from(start, folder))

/** The absolute paths that a word names in a folder, as far as its text tells. */
export const pathsOf = (folder: string, { kind, value }: ShellWord): ReadonlyArray<string> =>
  (kind === "literal" ? [value] : kind === "glob" ? (expandStars(folder, value) ?? []) : []).map((it) =>
    from(folder, it),
  )

const SCRATCH_WORD =
  /^(base|merge|main|head|branch|commit|sha|ref|rev|files?|dir|root|src|dest|out|target|changed|count|total|name|line|old|new|f|n)$/i

/** Whether setting a variable leaves other commands alone. Those that programs obey are upper-case or have a `_`. */
export const isScratchVariable = (name: string): boolean =>
  (/^[a-z][a-z\d]*$/.test(name) && !/^(path|histchars)$/.test(name)) ||
  name.split("_").every((word) => SCRATCH_WORD.test(word))
