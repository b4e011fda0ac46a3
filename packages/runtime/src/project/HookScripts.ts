/** The files that hooks' commands name. A hook runs unconfined, so an agent that could edit one could run anything. */
import { join, resolve } from "node:path"
import { statOf } from "../host/Files.ts"
import { projectRoot } from "../host/Folders.ts"
import { realPath } from "../host/Paths.ts"
import type { Place } from "../host/Place.ts"
import { shellLine } from "../host/ShellLine.ts"
import { changeOf } from "../permissions/shell/Changers.ts"
import { readingOf } from "../permissions/shell/Reading.ts"
import type { Folders, ShellWord, Step } from "../permissions/shell/Shell.ts"
import { parseLine } from "../permissions/shell/ShellParser.ts"
import { withNested } from "../permissions/ShellAccess.ts"
import type { HookCommand } from "./Hooks.ts"

/** The usual ways to name the project's or a plugin's folder. */
const TOP = /\$(?:CLAUDE_\w+|PWD\b|\{(?:CLAUDE_\w+|PWD)[^}]*\}|\((?:pwd|git rev-parse --show-toplevel)\))/g

/** A command that only reads or moves a file does not run it, so agents can still edit the `TODO.md` of `cat TODO.md`. */
const mayRunFiles = (step: Step): boolean => {
  const spelt = { ...step, words: step.words.filter(({ kind }, at) => at === 0 || kind !== "unknown") }
  return readingOf(spelt) === undefined && changeOf(spelt) === undefined
}

/** A glob stands for the files that a hook works on, as in `eslint src/*.js`. */
const textsOf = (words: ReadonlyArray<ShellWord>): ReadonlyArray<string> =>
  words.flatMap(({ kind, value }) => (kind === "glob" ? [] : [value]))

/** The texts that could be paths of code, with the folders that they start from. */
const namesIn = (
  argv: ReadonlyArray<string>,
  home: string,
): ReadonlyArray<readonly [Folders, ReadonlyArray<string>]> => {
  const plain = argv.map((arg) => arg.replace(TOP, "."))
  const { steps, opened } = withNested(parseLine(shellLine(plain), home), home)
  return [
    ...steps.map((step) => {
      const words = mayRunFiles(step) ? [step, ...(step.input ?? [])].flatMap((it) => it.words) : []
      return [step.folders, [...step.assignments.map((it) => it.replaceAll(/["']/g, "")), ...textsOf(words)]] as const
    }),
    ...opened.map(({ folders, writes, target }) => [folders, writes ? [] : textsOf([target])] as const),
  ]
}

/** What follows `--config=` or a variable can be a path too. */
const spellings = (text: string): ReadonlyArray<string> => [text, text.replace(/^.*(?:=|(?:\$\w+|[})`])\/)/s, "")]

/** A script that is missing counts, since an agent could make it. The `test` of `npm test` does not. */
const mayBeScript = (name: string, path: string): boolean => statOf(path)?.isFile() ?? /\/|\.\w+$/.test(name)

/** The real paths of those files, in the user's checkout and in the one that holds the agent's `folder`. */
export const hookScripts = (
  commands: ReadonlyArray<HookCommand>,
  place: Place,
  folder: string,
): ReadonlyArray<string> => {
  if (commands.length === 0) return []
  const roots = [projectRoot(place), projectRoot({ folder })]
  const paths = commands.flatMap(({ argv, projectFolder, pluginFolder }) => {
    const tops = [place.folder, folder, ...roots.flatMap((root) => [root, join(root, projectFolder)]), pluginFolder]
    const starts = [...new Set(tops.filter((top) => top !== undefined))]
    return namesIn(argv, place.home).flatMap(([folders = ["."], texts]) => {
      const names = texts.flatMap(spellings)
      return starts
        .flatMap((start) => folders.map((below) => resolve(start, below)))
        .flatMap((at) => names.flatMap((name) => (mayBeScript(name, resolve(at, name)) ? [resolve(at, name)] : [])))
    })
  })
  return [...new Set(paths)].map(realPath)
}
