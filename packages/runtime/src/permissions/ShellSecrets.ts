/** Keeps secrets out of what a command shows. To name one is refused; a recursive search is told to leave them out. */
import * as Result from "effect/Result"
import * as Path from "node:path"
import { projectRoot } from "../host/Folders.ts"
import { isWithin, realPath } from "../host/Paths.ts"
import { isSecretFile } from "../host/SecretFiles.ts"
import { trackedIn } from "./Recoverable.ts"
import type { Addition, Asker, Refusal } from "./rules/Decision.ts"
import { nameGlobs, refuseSecrets, secretsAmong, secretsBelow } from "./Secrets.ts"
import { launched } from "./shell/CommandRules.ts"
import { gitCall } from "./shell/GitReader.ts"
import { READERS } from "./shell/Readers.ts"
import { foldersOf, type Line, pathsOf, type ShellWord } from "./shell/Shell.ts"

/** Readers that never show what is in a file. */
const NAMES_ONLY =
  /^(echo|printf|pwd|true|false|:|basename|dirname|tr|seq|date|which|command|cd|test|\[|ls|tree|du|wc|stat|find|realpath|readlink)$/
const OTHER_VIEWERS = /^(less|more|bat|base64|xxd|hexdump|strings|rev|fold|yq)$/
/** Options that take the next word, which may then be `--`. */
const TAKES_PATTERN = /^(-[a-zA-Z]*e|--regexp)$/

/** The secrets that one command would show. */
interface Exposure {
  /** Those that it cannot be kept from. */
  readonly named: ReadonlyArray<string>
  /** Those that it would come across, and the arguments that prevent it, which go after the word `after`. */
  readonly found?: { secrets: ReadonlyArray<string>; args: ReadonlyArray<string>; after: ShellWord | undefined }
}

const isOperand = ({ kind, value }: ShellWord): boolean => kind !== "unknown" && !value.startsWith("-")
const hasOption = (args: ReadonlyArray<ShellWord>, option: RegExp): boolean =>
  args.some(({ value }) => option.test(value))

const gitExposure = (asker: Asker, start: string, words: ReadonlyArray<ShellWord>): Exposure => {
  const { name, args, folder } = gitCall(start, words.slice(1))
  const searches = name === "grep" || name === "diff" || (name === "status" && hasOption(args, /^-\w*v|^--verb/))
  if (folder === undefined || !(searches || /^(blame|annotate|show|cat-file)$/.test(name))) return { named: [] }
  const root = projectRoot({ folder })
  const operands = args.filter(isOperand).slice(name === "grep" && !hasOption(args, /^-\w*[ef]/) ? 1 : 0)
  // `:file` is the version in the index.
  const paths = operands.flatMap((word) => {
    const staged = /^:(?:\d:)?(.+)/.exec(word.value)?.[1]
    return staged === undefined ? pathsOf(folder, word) : [Path.join(staged.startsWith("./") ? folder : root, staged)]
  })
  const named = secretsAmong(asker, paths)
  if (!searches) return { named }

  const tracked = trackedIn(asker.place, root)
  const noIndex = tracked.length === 0 || hasOption(args, /^--no-ind/)
  // Given a path outside the repository too, `git diff` compares folders as `diff -r` does, and can leave nothing out.
  if (name === "diff" && (noIndex || paths.some((path) => !isWithin(root, realPath(path))))) {
    return { named: [...named, ...paths.flatMap((path) => secretsBelow(asker, path))] }
  }
  const suspects = tracked.filter(isSecretFile).map((path) => Path.join(root, path))
  const secrets = noIndex || hasOption(args, /^--unt/) ? secretsBelow(asker, root) : secretsAmong(asker, suspects)
  // The diff that `git status` prints takes no notice of paths.
  if (name === "status") return { named: [...named, ...secrets] }
  const excluded = noIndex
    ? nameGlobs(secrets).map((glob) => `:(exclude,glob)**/${glob}`)
    : secrets.map((path) => `:(exclude,literal,top)${Path.relative(root, path)}`)
  // The first argument goes in twice: a command such as grep may take one of them for its pattern.
  return { named, found: { secrets, args: [...excluded.slice(0, 1), ...excluded], after: words.at(-1) } }
}

/** Ripgrep matches a glob with a slash against the path as it walks it, which is known only for a search of `.`. */
const searchGlobs = (folder: string, isWholeFolder: boolean, secrets: ReadonlyArray<string>): ReadonlyArray<string> =>
  isWholeFolder
    ? secrets.map(
        (path) =>
          `/${Path.relative(folder, path)
            .split("/")
            .flatMap((name) => nameGlobs([name]))
            .join("/")}`,
      )
    : nameGlobs(secrets)

const exposureOf = (asker: Asker, folder: string, words: ReadonlyArray<ShellWord>): Exposure => {
  const [{ value: program } = { value: "" }, ...args] = words
  if (program === "git") return gitExposure(asker, folder, words)
  const reader = READERS.get(program)
  if (reader === undefined ? !OTHER_VIEWERS.test(program) : NAMES_ONLY.test(program)) return { named: [] }
  // A command with options that are not known may read any of its words, and search where it stands.
  const reading = args.some(({ kind }) => kind === "unknown") ? undefined : reader?.(args.map(({ value }) => value))
  const read = reading && new Set(reading.paths)
  const operands = args.filter((word) => read?.has(word.value) ?? isOperand(word))
  const paths = operands.flatMap((word) => pathsOf(folder, word))
  if (program === "rg" && reading !== undefined && reading.descends === undefined) return { named: [] }
  const named = secretsAmong(asker, paths)
  const greps = program.endsWith("grep")
  if (!/^(rg|diff)$/.test(program) && !(greps && hasOption(args, /^-\w*[rR]|^--(rec|der)|recurse$/))) return { named }

  const tops = reading === undefined || reading.paths.includes(".") ? [...paths, folder] : paths
  const followsLinks = program === "diff" || hasOption(args, /^-\w*[RL]|^--(der|follow)/)
  const secrets = [...new Set(tops.map(realPath))].flatMap((top) => secretsBelow(asker, top, followsLinks))
  const isWholeFolder = !followsLinks && reading?.paths.every((path) => path === ".") === true
  // Of two globs the later wins, and ripgrep puts each `--iglob` after each `--glob`.
  const excluded =
    program === "rg"
      ? searchGlobs(folder, isWholeFolder, secrets).map((glob) => `--iglob=!${glob}`)
      : nameGlobs(secrets).map((glob) => `--exclude=${glob}`)
  const dashes = words.findIndex(({ value }, at) => value === "--" && !TAKES_PATTERN.test(words[at - 1]!.value))
  const after = words.at(dashes < 0 ? -1 : dashes - 1)
  return { named, found: { secrets, args: excluded, after } }
}

/** The rounds of a loop mostly need the same arguments. */
const merged = (earlier: ReadonlyArray<string> | undefined, args: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...(earlier ?? []),
  ...args.filter((arg) => !earlier?.includes(arg)),
]

/** Refuses a line that would show or change a secret, or gives the arguments that keep its searches from any. */
export const guardSecrets = (
  asker: Asker,
  { steps, opened }: Line,
): Result.Result<ReadonlyArray<Addition>, Refusal> => {
  const start = realPath(asker.folder)
  const additions = new Map<number, ReadonlyArray<string>>()
  for (const { target, writes, folders } of opened) {
    const paths = foldersOf(start, folders).flatMap((folder) => pathsOf(folder, target))
    const refusal = refuseSecrets(asker, writes ? "Edit" : "Read", secretsAmong(asker, paths))
    if (refusal !== undefined) return Result.fail(refusal)
  }
  for (const step of steps) {
    for (const folder of foldersOf(start, step.folders)) {
      for (const words of launched(step)) {
        const { named, found } = exposureOf(asker, realPath(folder), words)
        // What `find` runs ends at a `;`, so nothing can be added after it.
        const at = step.words[0]?.value === "find" ? undefined : found?.after?.end
        const refusal = refuseSecrets(asker, "Read", at === undefined ? [...named, ...(found?.secrets ?? [])] : named)
        if (refusal !== undefined) return Result.fail(refusal)
        if (at !== undefined && found?.args.length) additions.set(at, merged(additions.get(at), found.args))
      }
    }
  }
  return Result.succeed(Array.from(additions, ([at, args]) => ({ at, args })))
}
