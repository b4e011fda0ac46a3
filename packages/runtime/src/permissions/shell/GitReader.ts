/** The read-only forms of git. Its history commands have hundreds of options, so here the harmful ones are listed. */
import * as Fs from "node:fs"
import * as Path from "node:path"
import { from, realPath } from "../../host/Paths.ts"
import { has, type Reader, WILD, withOptions } from "./Readers.ts"
import type { ShellWord } from "./Shell.ts"

/** These write, run a program or read a file that is named in the option. */
const HARMFUL = `--output --ext-diff --no-index --open-files-in-pager --contents --ignore-revs-file --file
  --exclude-from --exclude-per-directory --filters --show-signature --resolve-git-dir --help`.split(/\s+/)
const HARMFUL_LETTERS: Readonly<Record<string, RegExp>> = {
  grep: /^-\w*[Of]/,
  blame: /^-\w*[OS]/,
  "ls-files": /^-\w*X/,
}

const INSPECTING = new Set(
  `status diff log show blame grep shortlog describe rev-parse rev-list merge-base name-rev ls-files ls-tree cat-file
   diff-tree show-ref for-each-ref check-ignore count-objects cherry`.split(/\s+/),
)

/** With a name and no `--list`, these would create it. */
const listsRefs = (short: string): Reader =>
  withOptions(
    short,
    "list all remotes verbose show-current no-color contains= merged= no-merged= points-at= sort= format=",
    (parsed) => (has(parsed, "l", "list") || parsed.operands.length === 0 ? { paths: [] } : undefined),
  )

const only =
  (form: RegExp): Reader =>
  (args) =>
    form.test(args.join(" ")) ? { paths: [] } : undefined

const LISTING = new Map<string, Reader>([
  ["branch", listsRefs("alrv")],
  ["tag", listsRefs("ln")],
  ["remote", only(/^(-v|get-url \w+)?$/)],
  ["stash", only(/^(list|show( -p| --stat)?( stash@\{\d+\})?)$/)],
  ["worktree", only(/^list( --porcelain)?$/)],
  ["reflog", only(/^(show)?( ?(-n ?|-)\d+)?$/)],
  ["symbolic-ref", only(/^((-q|--quiet|--short) )*\w[\w/.-]*( --short)?$/)],
  ["--version", only(/^$/)],
])

const split = (args: ReadonlyArray<string>): { gitFolder: string; name: string; rest: ReadonlyArray<string> } => {
  let gitFolder = "."
  let at = 0
  for (; args[at] === "--no-pager" || (args[at] === "-C" && args[at + 1]?.includes(WILD) === false); at++) {
    if (args[at] === "-C") gitFolder = from(gitFolder, args[++at]!)
  }
  return { gitFolder, name: args[at] ?? "", rest: args.slice(at + 1) }
}

const isHarmful = (name: string, arg: string): boolean => {
  // git accepts any unambiguous start of a long option.
  const option = arg.split("=", 1)[0]!
  if (option.startsWith("--"))
    return !/^--(exclude|filter)?$/.test(option) && HARMFUL.some((it) => it.startsWith(option))
  return (HARMFUL_LETTERS[name] ?? /^-[^-SG]*O/).test(arg)
}

/** For a git command that is meant to inspect: tests for the arguments that make it do more. */
export const harmfulToGit = (args: ReadonlyArray<string>): ((arg: string) => boolean) | undefined => {
  const { name } = split(args)
  if (/^(-c|--config-env|--exec-path)/.test(name)) return (arg) => arg === name
  return INSPECTING.has(name) ? (arg) => isHarmful(name, arg) : undefined
}

/** Whether a subcommand is one for looking, or is in a form that only lists. */
export const inspects = (name: string, args: ReadonlyArray<string>): boolean =>
  INSPECTING.has(name) || LISTING.get(name)?.(args) !== undefined

/** Any git command, past git's own options. */
interface GitCall {
  readonly name: string
  readonly args: ReadonlyArray<ShellWord>
  /** The real folder that it runs in; `undefined` if that is unknown, or an option names another repository. */
  readonly folder: string | undefined
}

const NAMES_REPOSITORY = /^(--(git-dir|work-tree|namespace|bare|config-env)|core\.(worktree|bare)|include|alias\.)/i

/** Takes apart the words after `git`, for a command that starts in `start`. */
export const gitCall = (start: string | undefined, words: ReadonlyArray<ShellWord>): GitCall => {
  let folder = start
  let at = 0
  for (; words[at]?.value.startsWith("-") && words[at]?.value !== "--version"; at++) {
    const option = words[at]!
    const last = /^(-[Cc]|--(git-dir|work-tree|namespace))$/.test(option.value) ? (words[++at] ?? option) : option
    if (last.kind !== "literal" || NAMES_REPOSITORY.test(option.value === "-c" ? last.value : option.value))
      folder = undefined
    else if (option.value === "-C" && folder !== undefined) folder = realPath(from(folder, last.value))
  }
  return { name: words[at]?.value ?? "help", args: words.slice(at + 1), folder }
}

/** What a git command reads, if that is all it does. */
export const git: Reader = (args) => {
  const { gitFolder, name, rest } = split(args)
  if (!INSPECTING.has(name)) return LISTING.get(name)?.(rest) && { paths: ["."], gitFolder }
  if (rest.some((arg) => isHarmful(name, arg))) return undefined
  const dashes = rest.includes("--") ? rest.indexOf("--") : rest.length
  const operands = rest.filter((arg, at) => at > dashes || !arg.startsWith("-"))
  // `HEAD:file` names a file too.
  const paths = [".", ...operands.flatMap((arg) => [arg, arg.slice(arg.lastIndexOf(":") + 1)])]
  return { paths, gitFolder, descends: name === "grep" ? "tree" : undefined }
}

/**
 * Whether git could take a folder of ordinary files for a bare repository. An agent can write such a folder, and
 * git would run the commands that its `config` names.
 */
export const mayBeBareRepository = (folder: string): boolean =>
  Fs.existsSync(`${folder}/HEAD`) ||
  (!Fs.existsSync(`${folder}/.git/HEAD`) && folder !== "/" && mayBeBareRepository(Path.dirname(folder)))
