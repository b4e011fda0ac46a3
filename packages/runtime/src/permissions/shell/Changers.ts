/** The commands that change the files that they name, and no others. As with readers, only listed options count. */
import { has, READERS, WILD, withOptions } from "./Readers.ts"
import { argvOf } from "./Reading.ts"
import type { Step } from "./Shell.ts"

/** What such a command does. Its paths are as typed, with `WILD` for each wildcard. */
export interface CommandChange {
  /** To `touch` is to change no text that is there, and to `rewrite` may change any. */
  readonly does: "mkdir" | "touch" | "rewrite" | "remove" | "copy" | "move"
  readonly paths: ReadonlyArray<string>
  /** Where a copy or a move goes. */
  readonly to?: string | undefined
  /** What `sed -i` adds to a file's name for its backup. */
  readonly backup?: string | undefined
  readonly byGit?: boolean
}

type Changer = (args: ReadonlyArray<string>) => CommandChange | undefined

/** To the programs of macOS, an option after an operand is an operand. */
const operandsOf = (short: string, long: string, args: ReadonlyArray<string>): ReadonlyArray<string> | undefined =>
  withOptions(short, long, (parsed) =>
    parsed.tail.length === parsed.operands.length && !has(parsed, ..."0123456789".split(""))
      ? { paths: parsed.tail }
      : undefined,
  )(args)?.paths

const each =
  (does: CommandChange["does"], short: string, long = ""): Changer =>
  (args) => {
    const paths = operandsOf(short, long, args)
    return paths && { does, paths }
  }

const transfer =
  (does: "copy" | "move", short: string, long = ""): Changer =>
  (args) => {
    const paths = operandsOf(short, long, args)
    const to = paths?.at(-1)
    return paths === undefined || to?.includes(WILD) ? undefined : { does, paths: paths.slice(0, -1), to }
  }

const sed: Changer = (args) => {
  const at = args.findIndex((arg) => !/^-[Enr]+$/.test(arg))
  const [option, backup] = /^(?:-[Enr]*i(\.\w+)?|--in-place)$/.exec(args[at] ?? "") ?? []
  if (option === undefined) return undefined
  // The sed of macOS takes the word after a bare `-i` for the suffix.
  const takesSuffix = process.platform === "darwin" && backup === undefined
  if (takesSuffix && args[at + 1] !== "") return undefined
  const paths = READERS.get("sed")!(args.slice(at + (takesSuffix ? 2 : 1)))?.paths
  return paths && { does: "rewrite", paths, backup }
}

const GIT = new Map([
  // With `-f`, either would discard what is only in the index.
  ["mv", transfer("move", "kv")],
  ["rm", each("remove", "qr", "quiet cached ignore-unmatch")],
])

const git: Changer = ([name = "", ...args]) => {
  // git has wildcards and prefixes of its own.
  const change = args.some((arg) => /^:|[*?[\\]/.test(arg)) ? undefined : GIT.get(name)?.(args)
  return change && { ...change, byGit: true }
}

const CHANGERS = new Map<string, Changer>([
  ["mkdir", each("mkdir", "pv", "parents")],
  ["touch", each("touch", "c")],
  ["chmod", ([mode = "", ...rest]) => (/^[augo]*\+x$/.test(mode) ? each("touch", "")(rest) : undefined)],
  ["rm", each("remove", "Rfrv", "force recursive")],
  ["cp", transfer("copy", "Rafnprv", "recursive")],
  ["mv", transfer("move", "fnv", "force")],
  ["sed", sed],
  ["git", git],
])

/** What a step changes, if it does nothing else. */
export const changeOf = (step: Step): CommandChange | undefined => {
  const [name = "", ...args] = argvOf(step) ?? []
  return CHANGERS.get(name)?.(args)
}
