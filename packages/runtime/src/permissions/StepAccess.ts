/** Judges the files that one simple command or one redirection names. */
import { existsSync } from "node:fs"
import * as Path from "node:path"
import { expandStars, from, isWithin, realPath } from "../host/Paths.ts"
import type { FileAccess } from "./FileAccess.ts"
import { programFolders } from "./LookAhead.ts"
import { type Asker, type Refusal, refuse } from "./rules/Decision.ts"
import { whyWithheld } from "./rules/Limits.ts"
import { launched, sourceOf } from "./shell/CommandRules.ts"
import { mayBeBareRepository } from "./shell/GitReader.ts"
import { WILD } from "./shell/Readers.ts"
import { readingOf } from "./shell/Reading.ts"
import { foldersOf, type Opened, type ShellWord, type Step } from "./shell/Shell.ts"

/** Programs that change the files that they name, and those that only show them. */
const FILE_WRITERS = /^(rm|rmdir|mv|cp|ln|tee|touch|mkdir|chmod|chown|truncate|install|sed)$/
const FILE_READERS = /^(cat|head|tail|less|more|grep|rg|sed|awk|sort|base64|xxd|od|strings|cp|source|\.)$/
const MAX_SHOWN = 200

export const shown = (step: Step): string => `\`${sourceOf(step).slice(0, MAX_SHOWN)}\``

/** What the globs among some words stand for in a folder. */
const matches = (folder: string, words: ReadonlyArray<ShellWord>): ReadonlyArray<string> =>
  words.flatMap((word) => (word.kind === "glob" ? (expandStars(folder, word.value) ?? []) : []))

/** A glob that is too wide to check, or that matches a name like `-delete`, is as unknown as a variable. */
export const distrustGlobs = (files: FileAccess, step: Step): Step => {
  const tame = (word: ShellWord): boolean =>
    step.folders !== undefined &&
    foldersOf(files.folder, step.folders).every((folder) =>
      expandStars(folder, word.value)?.every((path) => !path.startsWith("-")),
    )
  return {
    ...step,
    words: step.words.map((word) => (word.kind !== "glob" || tame(word) ? word : { ...word, kind: "unknown" })),
  }
}

/** Under `npx`, or in a virtual environment, a program on the PATH can be a file of the project. */
const isEditableProgram = ({ place }: Asker, files: FileAccess, name: string): boolean => {
  const found = programFolders(place).find((folder) => existsSync(`${folder}/${name}`))
  return found !== undefined && isWithin(files.folder, realPath(`${found}/${name}`))
}

/** The objections to what a read-only step reads, or `undefined` if it is no such step. */
export const judgeReading = (asker: Asker, files: FileAccess, step: Step): ReadonlyArray<Refusal> | undefined => {
  const reading = readingOf(step)
  if (reading === undefined || step.folders === undefined) return undefined
  const { paths, descends, gitFolder, program } = reading
  if (program !== undefined && isEditableProgram(asker, files, program)) return undefined
  const refusals: Array<Refusal | undefined> = []
  for (const folder of foldersOf(files.folder, step.folders)) {
    const base = gitFolder === undefined ? folder : realPath(from(folder, gitFolder))
    if (gitFolder !== undefined && mayBeBareRepository(base)) return undefined
    const named = paths.filter((path) => path !== "/dev/null").map((path) => path.replaceAll(WILD, "*"))
    for (const path of new Set([...named, ...matches(folder, step.words)].map((it) => from(base, it)))) {
      refusals.push(files.read(path))
      // `cd` takes `..` by the text of the path, unless no such folder exists.
      if (step.words[0]?.value === "cd") refusals.push(files.read(Path.resolve(path)))
      if (descends !== undefined) refusals.push(files.readTree(path, descends === "tree and links"))
    }
  }
  return refusals.filter((refusal) => refusal !== undefined)
}

/** A permitted program can do as it likes, but the common ones are kept from denied and protected files. */
export const judgeOperands = (files: FileAccess, step: Step): ReadonlyArray<Refusal> =>
  launched(step).flatMap(([name, ...args]) => {
    const program = name?.value ?? ""
    const changes =
      FILE_WRITERS.test(program) && (program !== "sed" || args.some(({ value }) => /^-(\w*i|-i)/.test(value)))
    if (!changes && !FILE_READERS.test(program)) return []
    const operands = args.filter((word) => word.kind !== "unknown" && !word.value.startsWith("-"))
    return foldersOf(files.folder, step.folders).flatMap((folder) =>
      operands.flatMap((word) => {
        const check = changes && (program !== "cp" || word === operands.at(-1)) ? files.edit : files.read
        return [word.value, ...matches(folder, [word])].flatMap((path) => check(from(folder, path)) ?? [])
      }),
    )
  })

export const judgeOpened = (
  asker: Asker,
  files: FileAccess,
  { target, writes, folders }: Opened,
): ReadonlyArray<Refusal> => {
  if (target.kind !== "literal" || folders === undefined) {
    return [refuse(`There is no telling which file the redirection to ${target.source} opens.`, "Bash")]
  }
  const check = writes ? files.edit : files.read
  const refusals = foldersOf(files.folder, folders).flatMap((folder) => check(from(folder, target.value)) ?? [])
  const withheld = writes && whyWithheld(asker, "Write") !== undefined
  return withheld ? [...refusals, refuse("This agent may not write files.", "Bash")] : refusals
}
