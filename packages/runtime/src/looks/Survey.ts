/**
 * Finds the files that have changed since the last survey. What is known is small: the commit that was `HEAD`, and the
 * print of each file that differed from it. Outside git there is no commit, so every file has an entry.
 */
import { type FileChange, GIT_STATE, type Looks, type Surveyed } from "@convoke/core/engine"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { lstatOf, once } from "../host/Files.ts"
import type { Place } from "../host/Place.ts"
import { ABSENT, digest, PRINT_LENGTH, printOf, stampOf } from "./Prints.ts"
import { type GitIn, itemsOf, ripgrep } from "./Programs.ts"
import type { RefreshedIndex } from "./RefreshedIndex.ts"

/** Keys of what a survey knows besides files. They start with a slash, as no file's key does. */
export const HEAD = "/head"
const STATE = "/state"
/** When the first survey began, and in which folder. */
const [SINCE, ROOT] = ["/since", "/root"]
/** Set if two checkouts of one commit may have different files, as with submodules. */
const UNEVEN = "/uneven"
/** Goes before each file or folder that git has been seen to ignore, even if it has since gone. */
const IGNORED = "/ignored/"

/** Past this many entries, a new one is known by its times, as to read them all would hold the run up. */
const MAX_READ = 20_000
const MAX_BYTES = 4 * 1024 * 1024
/** A folder outside git that takes more than this to list is not surveyed, and each look at it is repeated instead. */
const LISTING = { timeout: 5000, maxBuffer: 8 * 1024 * 1024 }

/** Convoke's own refs come and go with its worktrees. */
const OWN_REF = / refs\/(heads\/)?convoke\//
/** So does the ref under `refs/replace/` that each of these records. */
const STAND_IN = / refs\/convoke\/[^/\s]+\/stand-ins\/(\w+)/g

type Known = ReadonlyMap<string, string>

/** By path, the print of each file in a commit. */
type Tree = ReadonlyMap<string, string>

interface Listing {
  readonly head: string
  /** A digest of `HEAD`, the refs and the index. */
  readonly state: string
  /** The files that may differ from `head`. */
  readonly dirty: ReadonlyArray<string>
  readonly ignored: ReadonlyArray<string>
  readonly isSparse?: boolean
}

/** What surveys tell of, and what they leave out. */
export interface Coverage {
  /** Whether they cover a file, or any file in a folder. */
  readonly isSurveyed: (path: string) => boolean
  /** The files and folders that git ignores, or once did. */
  readonly ignored: ReadonlyArray<string>
  /** An ignored file that has not changed since this time is as every look found it. */
  readonly since: number
}

export interface Survey extends Pick<Looks, "survey"> {
  readonly coverage: (known: Known) => Effect.Effect<Coverage>
  /** Every file that may not be as it was at some time in another run, which made those surveys, if that can be told. */
  readonly sinceRun: (
    surveys: ReadonlyArray<Surveyed>,
    known: Known,
  ) => Effect.Effect<{ readonly changes: ReadonlyArray<FileChange>; readonly coverage: Coverage } | undefined>
}

/** By the first letter of a line of `git status --porcelain=v2`, how many fields come before its path. */
const FIELDS: Readonly<Record<string, number>> = { "1": 8, u: 10, "?": 1 }

const parseStatus = (status: string, refs: string): Listing => {
  const replacing = new Set(refs.matchAll(STAND_IN).map(([, commit]) => `refs/replace/${commit}`))
  const state = refs.split("\n").filter((ref) => !OWN_REF.test(ref) && !replacing.has(ref.split(" ")[1]!))
  const [dirty, ignored]: [Array<string>, Array<string>] = [[], []]
  let head = ""
  for (const line of itemsOf(status)) {
    const fields = line.split(" ")
    if (line.startsWith("# branch.oid ") && fields[2] !== "(initial)") head = fields[2]!
    if (line.startsWith("#")) state.push(line)
    else if (line.startsWith("!")) ignored.push(line.slice(2).replace(/\/$/, ""))
    else dirty.push(fields.slice(FIELDS[fields[0]!]).join(" ").replace(/\/$/, ""))
    if (/^[1u] [^.]/.test(line)) state.push(`${fields[7]} ${dirty.at(-1)}`)
  }
  return { head, state: digest(state.join("\n")), dirty, ignored }
}

/** An entry is a print and, where the file's times can be trusted, a digest of those. */
export const printIn = (entry: string | undefined): string | undefined => entry?.split(" ", 1)[0]

/** A path and each folder above it, up to `.`. */
export function* upFrom(path: string): Generator<string> {
  for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) yield path.slice(0, end)
  if (!path.startsWith("/") && path !== ".") yield "."
}

const ignoredIn = (known: Known): Array<string> =>
  [...known.keys()].flatMap((key) => (key.startsWith(IGNORED) ? key.slice(IGNORED.length) : []))

/** `isLeftOut` picks what Convoke itself writes in the project. */
export const makeSurvey = (
  place: Place,
  gitIn: GitIn,
  refreshedIndex: RefreshedIndex,
  root: string,
  isLeftOut: (path: string) => boolean,
): Survey => {
  const git = (...args: ReadonlyArray<string>) => gitIn(root, ...args)
  let trees: ReadonlyArray<readonly [string, Tree]> = []
  /** The committed files that git stores byte for byte, with no filter or change of line ends. */
  const verbatim = new Set<string>()

  /** A commit that is gone has no files, so all count as changed. */
  const treeOf = Effect.fnUntraced(function* (commit = ""): Effect.fn.Return<Tree> {
    const kept = trees.find(([id]) => id === commit)
    if (kept) return kept[1]
    const tree = new Map<string, string>()
    for (const line of itemsOf((/^\w+$/.test(commit) && (yield* git("ls-tree", "-r", "-z", commit))) || "")) {
      const id = line.indexOf(" ", 7) + 1
      tree.set(line.slice(line.indexOf("\t") + 1), line.slice(id, id + PRINT_LENGTH))
    }
    trees = [[commit, tree], ...trees.slice(0, 1)]
    return tree
  })

  /** The files that git has been told to assume unchanged, or to skip, and so never reports. */
  const unwatched = Effect.map(git("ls-files", "-v", "-z"), (listed = "") => {
    const all = itemsOf(listed).flatMap((line) => (/^[a-zS]/.test(line) ? line.slice(2) : []))
    const present = all.filter((path) => existsSync(join(root, path)))
    return { present, isSparse: present.length < all.length }
  }).pipe(Effect.cached, Effect.runSync, Effect.uninterruptible)

  const list = Effect.gen(function* (): Effect.fn.Return<Listing> {
    if (existsSync(join(root, ".git"))) {
      const flags = "--porcelain=v2 -z --branch --no-ahead-behind --no-renames -uall --ignore-submodules=none"
      const status = yield* gitIn(
        { root, index: yield* refreshedIndex.current },
        "status",
        ...flags.split(" "),
        "--ignored=matching",
      )
      const refs = (yield* git("for-each-ref", "--format=%(objectname) %(refname)")) ?? ""
      const { present, isSparse } = yield* unwatched
      const listing = status === undefined ? undefined : parseStatus(status, refs)
      if (listing) return { ...listing, dirty: [...listing.dirty, ...present], isSparse }
    }
    const { code, stdout } = yield* ripgrep(place, root, ["--files", "--no-ignore-dot"], ["."], LISTING)
    const dirty = code === undefined ? [] : itemsOf(stdout).map((path) => path.slice(2))
    return { head: "", state: "", dirty, ignored: [] }
  })

  const entryOf = (path: string, old: string | undefined, mostBytes = MAX_BYTES, isListed = false): string => {
    const file = join(root, path)
    const stats = lstatOf(file)
    // A folder has taken this file's name, and git lists what is in it apart.
    if (isListed && stats?.isDirectory() && !existsSync(join(file, ".git"))) return ABSENT
    const stamp = stats && !stats.isDirectory() && stampOf(stats)
    const suffix = stamp ? ` ${digest(stamp).slice(0, 8)}` : ""
    return suffix && old?.endsWith(suffix) ? old : printOf(file, stats, mostBytes) + suffix
  }

  const surveyAll = Effect.fnUntraced(function* (known: Known) {
    const startedAt = yield* Clock.currentTimeMillis
    const { head, state, dirty: listed, ignored, isSparse } = yield* list
    const isFirst = known.size === 0
    const dirty = new Set(listed)
    const delta: Record<string, string | null> = isFirst ? { [SINCE]: String(startedAt), [ROOT]: digest(root) } : {}
    const changes: Array<FileChange> = []
    if (!known.has(UNEVEN) && (isSparse || existsSync(join(root, ".gitmodules")))) delta[UNEVEN] = ""
    for (const path of ignored) if (!known.has(IGNORED + path) && !isLeftOut(`${path}/`)) delta[IGNORED + path] = ""
    if (head !== known.get(HEAD)) delta[HEAD] = head
    if (state !== known.get(STATE)) delta[STATE] = state
    if (!isFirst && STATE in delta) changes.push({ path: GIT_STATE, before: known.get(STATE)!, after: state })

    const paths = new Set([...dirty, ...known.keys().filter((key) => !key.startsWith("/"))])
    const needsTrees = !isFirst && (HEAD in delta || paths.size > 0)
    const [oldTree, tree] = [yield* treeOf(needsTrees ? known.get(HEAD) : ""), yield* treeOf(needsTrees ? head : "")]
    if (oldTree !== tree)
      for (const path of [...oldTree.keys(), ...tree.keys()]) if (oldTree.get(path) !== tree.get(path)) paths.add(path)
    for (const path of paths) {
      if (isLeftOut(path)) continue
      const old = known.get(path)
      const isCommitted = !dirty.has(path) && tree.has(path)
      const mostBytes = dirty.size > MAX_READ ? 0 : undefined
      const entry = isCommitted && old === undefined ? "" : entryOf(path, old, mostBytes, true)
      const before = printIn(old) ?? oldTree.get(path) ?? ABSENT
      // To commit a file does not change it, though git may store other bytes.
      const after = isCommitted && (old === undefined || printIn(entry) !== before) ? tree.get(path)! : printIn(entry)!
      if (!isFirst && before !== after) changes.push({ path, before, after })
      if (dirty.has(path) ? entry !== old : old !== undefined) delta[path] = dirty.has(path) ? entry : null
    }
    return { delta, changes }
  })

  /** What a survey of all the files would make of one that is new, if git can tell that from its path alone. */
  const standingOf = (known: Known, path: string): Effect.Effect<"listed" | "ignored" | undefined> =>
    Effect.map(git("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", "--", path), (listed) => {
      if (listed === `? ${path}\0`) return "listed"
      return listed === "" && upFrom(path).some((it) => known.has(IGNORED + it)) ? "ignored" : undefined
    })

  /**
   * Surveys only these files. Gives nothing if that takes a full survey, as when git's filters may explain a
   * difference.
   */
  const surveySome = Effect.fnUntraced(function* (known: Known, paths: ReadonlyArray<string>) {
    const tree = yield* treeOf(known.get(HEAD))
    const delta: Record<string, string> = {}
    const changes: Array<FileChange> = []
    for (const path of paths) {
      if (path.startsWith("/") || isLeftOut(path)) continue
      const old = known.get(path)
      const entry = entryOf(path, old)
      const [before, after] = [printIn(old) ?? tree.get(path) ?? ABSENT, printIn(entry)!]
      if (after === tree.get(path)) verbatim.add(path)
      if (before === after) continue
      if (old === undefined && !verbatim.has(path)) {
        const standing = before === ABSENT && known.get(HEAD) ? yield* standingOf(known, path) : undefined
        if (standing === "ignored") continue
        if (standing === undefined) return undefined
      }
      delta[path] = entry
      changes.push({ path, before, after })
    }
    return { delta, changes }
  })

  const coverage: Survey["coverage"] = Effect.fnUntraced(function* (known) {
    const tree = yield* treeOf(known.get(HEAD))
    const folders = once(() => {
      const found = new Set<string>()
      for (const file of [...tree.keys(), ...known.keys()])
        for (const folder of upFrom(file).drop(1)) if (found.size === found.add(folder).size) break
      return found
    })
    return {
      isSurveyed: (path) => !path.startsWith("/") && (tree.has(path) || known.has(path) || folders().has(path)),
      ignored: ignoredIn(known),
      since: Number(known.get(SINCE) ?? 0),
    }
  })

  const sinceRun: Survey["sinceRun"] = Effect.fnUntraced(function* (surveys, known) {
    const then = new Map<string, string>()
    // What git tells may rest on the date, or on its config.
    const changes: Array<FileChange> = [{ path: GIT_STATE, before: "", after: "" }]
    for (const [at, { delta, changes: found }] of surveys.entries()) {
      for (const change of found) changes.push(change)
      for (const [path, entry] of Object.entries(delta)) {
        // The workflow's own files show only here.
        const [before = ABSENT, after = ABSENT] = [printIn(then.get(path)), printIn(entry ?? undefined)]
        if (at > 0 && before !== after && !path.startsWith("/")) changes.push({ path, before, after })
        if (entry === null) then.delete(path)
        else then.set(path, entry)
      }
    }
    if (!then.has(SINCE) || then.has(UNEVEN) || known.has(UNEVEN)) return undefined
    const [oldTree, tree] = [yield* treeOf(then.get(HEAD)), yield* treeOf(known.get(HEAD))]
    // A shallow clone may lack that commit.
    if (then.get(HEAD) && oldTree.size === 0) return undefined
    const committed = oldTree === tree ? [] : [...oldTree.keys(), ...tree.keys()]
    for (const path of new Set([...then.keys(), ...known.keys(), ...committed])) {
      const before = printIn(then.get(path)) ?? oldTree.get(path) ?? ABSENT
      const after = printIn(known.get(path)) ?? tree.get(path) ?? ABSENT
      if (before !== after && !path.startsWith("/")) changes.push({ path, before, after })
    }
    const { isSurveyed, ignored } = yield* coverage(known)
    // In another clone, the time of an ignored file tells nothing.
    const since = then.get(ROOT) === digest(root) ? Number(then.get(SINCE)) : 0
    return { changes, coverage: { isSurveyed, ignored: [...new Set([...ignored, ...ignoredIn(then)])], since } }
  })

  return {
    survey: Effect.fnUntraced(function* (known, paths) {
      return (paths && known.size > 0 && (yield* surveySome(known, paths))) || (yield* surveyAll(known))
    }),
    coverage,
    sinceRun,
  }
}
