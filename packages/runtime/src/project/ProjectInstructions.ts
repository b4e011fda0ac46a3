/** What `CLAUDE.md`, `AGENTS.md` and `.claude/rules` tell agents, in Claude Code's order. */
import { dirname, join, relative } from "node:path"
import { ancestors, filesIn, statOf } from "../host/Files.ts"
import { projectRoot, userFolder } from "../host/Folders.ts"
import { covering, isWithin, locate, realPath } from "../host/Paths.ts"
import type { Place } from "../host/Place.ts"
import type { Warn } from "../host/Warnings.ts"
import { listOf, splitFrontMatter } from "./FrontMatter.ts"
import { ANYWHERE, inAnyCase, readForModel } from "./Reader.ts"
import { MANAGED } from "./SettingsFiles.ts"

/** The text of one file, with its imports. */
export interface Instruction {
  readonly text: string
  /** For a rule with `paths`: it is given when the agent meets a file that fits. They start at the repository's root. */
  readonly paths?: ReadonlyArray<string> | undefined
}

const SUBFOLDERS = 5
const MAX_HOPS = 5

/** Code comes first, as an import or a comment inside it is only text. */
const MARKUP = /^ *(```|~~~)[^]*?^ *\1|`[^`\n]*`|(^<!--[^]*?-->[ \t]*$\n?)|(?<=^|\s)@((?:\\ |\S)+)/gm

/** Reads each file once, however many lead to it. */
const makeReader = (place: Place, warn: Warn, isExcluded: (file: string) => boolean) => {
  const root = projectRoot(place)
  const seen = new Set<string>()

  const expand = (boundary: string, file: string, text: string, hops: number): string => {
    const following: Array<string> = []
    const expanded = text.replace(MARKUP, (whole, _fence, comment, path: string | undefined, at: number) => {
      if (comment !== undefined) return ""
      if (path === undefined || hops === MAX_HOPS) return whole
      const name = path.replaceAll("\\ ", " ").replace(/#.*|[.,;:!?)]+$/, "")
      const named = locate(dirname(file), place.home, name)
      const imported = statOf(named)?.isFile() ? read(boundary, named, hops + 1) : undefined
      if (imported === undefined) return whole
      const hasOwnLine = (text[at - 1] ?? "\n") === "\n" && (text[at + whole.length] ?? "\n") === "\n"
      if (hasOwnLine) return imported
      if (imported) following.push(`Contents of ${name}:\n\n${imported}`)
      return whole
    })
    return [expanded.trim(), ...following].join("\n\n")
  }

  const unseen = (boundary: string, file: string): string | undefined => {
    const text = isExcluded(file) ? undefined : readForModel(boundary, file, warn)
    if (text === undefined) return undefined
    const real = realPath(file)
    if (seen.has(real)) return ""
    seen.add(real)
    return text
  }

  const read = (boundary: string, file: string, hops = 0): string | undefined => {
    const text = unseen(boundary, file)
    return text && expand(boundary, file, text, hops)
  }

  const rulesIn = (boundary: string, claude: string, base: string): ReadonlyArray<Instruction> =>
    filesIn(join(claude, "rules"), "", SUBFOLDERS)
      .filter((file) => /\.md$/i.test(file))
      .map((file) => {
        const { field, body } = splitFrontMatter(unseen(boundary, file) ?? "")
        // As in `.gitignore`, a pattern with no slash inside fits at any depth.
        const paths = listOf(field("paths")).map((glob) => join(base, /\/./.test(glob) ? "" : "**", glob, "."))
        return { text: expand(boundary, file, body, 0), paths: paths.length > 0 ? paths : undefined }
      })

  const ofUser = (claude: string): ReadonlyArray<Instruction> => [
    { text: read(ANYWHERE, inAnyCase(claude, "CLAUDE.md")) ?? "" },
    ...rulesIn(ANYWHERE, claude, ""),
  ]

  const ofFolder = (folder: string): ReadonlyArray<Instruction> => {
    const [boundary, base] = isWithin(root, folder) ? [root, relative(root, folder)] : [folder, ""]
    const named = (name: string, at = folder): string => read(boundary, inAnyCase(at, name)) ?? ""
    const claude = join(folder, ".claude")
    const own = [named("CLAUDE.md"), named("CLAUDE.md", claude)].filter(Boolean)
    return [
      { text: own.join("\n\n") || (boundary === root ? named("AGENTS.md") : "") },
      ...rulesIn(boundary, claude, base),
      { text: named("CLAUDE.local.md") },
    ]
  }
  return { ofUser, ofFolder }
}

const excluding = (globs: ReadonlyArray<string>): ((file: string) => boolean) => {
  const tests = globs.map((glob) => covering("/", glob.replace(/^\//, "")))
  return (file) => tests.some((fits) => fits(file))
}

/** The organisation's instructions, the user's, and those of each folder down to the working one. */
export const readInstructions = (
  place: Place,
  warn: Warn,
  excludes: ReadonlyArray<string> = [],
): ReadonlyArray<Instruction> => {
  const { ofUser, ofFolder } = makeReader(place, warn, excluding(excludes))
  const all = [
    ...[MANAGED, userFolder(place)].flatMap(ofUser),
    ...ancestors(place.folder).toReversed().flatMap(ofFolder),
  ]
  return all.filter(({ text }) => text !== "")
}

/**
 * For an agent in `place`: gives the instructions that come with the files it has just read or written, each once.
 * They are those of the folders above each file, and the rules whose `paths` fit it. `moreIn` gives further text for a folder.
 */
export const instructionsOnTheWay = (
  place: Place,
  warn: Warn,
  known: ReadonlyArray<Instruction>,
  excludes: ReadonlyArray<string>,
  moreIn: (folder: string) => string,
): ((files: ReadonlyArray<string>) => ReadonlyArray<string>) => {
  const root = projectRoot(place)
  const { ofFolder } = makeReader(place, warn, excluding(excludes))
  const visited = new Set([place.folder])
  const waiting = new Set(known.filter(({ paths }) => paths !== undefined))
  return (files) =>
    files.flatMap((file) => {
      const folders = ancestors(dirname(file)).filter((it) => isWithin(place.folder, it) && !visited.has(it))
      for (const folder of folders.toReversed()) {
        visited.add(folder)
        for (const { text, paths } of [...ofFolder(folder), { text: moreIn(folder) }])
          if (text) waiting.add({ text: `Instructions for ${relative(place.folder, folder)}/:\n\n${text}`, paths })
      }
      const due = [...waiting].filter(({ paths }) => paths?.some((glob) => covering(root, glob)(file)) ?? true)
      for (const instruction of due) waiting.delete(instruction)
      return due.map(({ text }) => text)
    })
}
