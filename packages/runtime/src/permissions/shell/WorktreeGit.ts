/** The forms of git that change nothing but one worktree, its index and agents' branches. An alias is none of them. */
import { from, realPath } from "../../host/Paths.ts"
import { inspects } from "./GitReader.ts"
import type { ShellWord } from "./Shell.ts"

const LOCAL = new Set(
  `add stage rm mv restore reset clean commit apply am revert cherry-pick merge merge-file merge-tree bisect format-patch
   archive hash-object update-index read-tree write-tree commit-tree diff-index diff-files range-diff show-branch
   ls-remote check-attr annotate fsck var version help init clone lfs`.split(/\s+/),
)

/** What is not an isolated agent's to change. */
export interface OffLimits {
  /** Whether a path is in another checkout, and is not one that the config links into worktrees. */
  readonly excludes: (path: string) => boolean
  /** The names of the user's branches. Each call starts a git process. */
  readonly usersBranches: () => ReadonlySet<string>
}

/** `-B NAME` and its other spellings, which move the branch if it exists. */
const RESETS_BRANCH = /^(?:-[a-z]*[BC]|--force-c[a-z]*=?)(.*)/

/** Whether `git NAME ARGS`, run in `folder` of a worktree, leaves the user's branches, tags, the stash and settings alone. */
export const staysInWorktree = (
  name: string,
  words: ReadonlyArray<ShellWord>,
  folder: string,
  { excludes: isOtherCheckout, usersBranches }: OffLimits,
): boolean => {
  const args = words.map(({ value }) => value)
  const has = (option: RegExp): boolean => args.some((arg) => option.test(arg))
  const operands = args.filter((arg) => !arg.startsWith("-"))
  const namesOther = args.some((arg) =>
    isOtherCheckout(realPath(from(folder, arg.replace(/^(--[\w-]+=|file:\/\/)/, "")))),
  )
  const output = /^(init|clone|archive|format-patch|merge-file|push)$/.test(name) || has(/^--(output|unsafe-paths)/)
  // To clone the user's repository only reads it.
  if (
    output &&
    (name === "clone" ? operands.length > 1 && isOtherCheckout(realPath(from(folder, operands.at(-1)!))) : namesOther)
  )
    return false
  if (LOCAL.has(name) || inspects(name, args)) return true
  // Paths after `--` can be anything. A word before it could turn out to be any option or branch.
  const dashes = args.includes("--") ? args.indexOf("--") : args.length
  if (words.slice(0, dashes).some(({ kind }) => kind === "unknown")) return false
  // `@{-1}` is whichever branch the worktree was on before.
  const isUsers = (branch: string): boolean => branch.includes("@{") || usersBranches().has(branch)
  switch (name) {
    // On a branch of the user's, the next commit would move that branch.
    case "checkout":
    case "switch": {
      const [reset] = args.flatMap(
        (arg, at) =>
          RESETS_BRANCH.exec(arg)
            ?.map((it) => it || args[at + 1])
            .at(1) ?? [],
      )
      if (reset !== undefined) return !isUsers(reset)
      const takesFiles = name === "checkout" && (operands.length > 1 || dashes < args.length - 1)
      return has(/^(-[qf]*[bcd]|--(create|orphan|detach))/) || takesFiles || !(has(/^-$/) || operands.some(isUsers))
    }
    // With no option, git only makes a new branch.
    case "branch":
      return (
        operands.length === args.length || !(has(/^(-\w*r|--rem)/) || operands.length === 0 || operands.some(isUsers))
      )
    // A second operand is a branch to move.
    case "rebase":
      return !has(/^--update-refs/) && operands.length <= (has(/^--root$/) ? 0 : 1) + (has(/^--onto$/) ? 1 : 0)
    case "fetch":
    case "pull":
      return !has(/^--(refmap|prune-tags)|^-P/) && !operands.slice(1).some((arg) => arg.includes(":"))
    case "push":
      return !operands.some((arg) => /^\.\.?(\/|$)/.test(arg))
    case "config":
      return (
        has(/^(--get|--list$|-l$)/) ||
        /^(get|list)$/.test(args[0] ?? "") ||
        (args.length === 1 && operands.length === 1)
      )
    case "symbolic-ref":
      return operands.length === 1 && !has(/^(-d|--delete)/)
    case "submodule":
      return operands.length === 0 || operands[0] === "status"
    default:
      return false
  }
}
