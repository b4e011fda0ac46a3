/**
 * Adds to each change that a survey finds the file before and after, as blobs in the user's repository, for `diff` and
 * `undo`. No file is stored until an act that could change it is about to begin, and a secret never is.
 */
import type { FileChange, Looks, Surveyed } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import type { Stats } from "node:fs"
import { join } from "node:path"
import { findRepository, git, type Repository } from "../git/repository/Git.ts"
import { entriesOf, type TreeEntry, terminated } from "../git/repository/Objects.ts"
import { updateRefs } from "../git/repository/Refs.ts"
import { withOwnIndex } from "../git/repository/Scratch.ts"
import { listFiles, type Room, sortOut } from "../git/repository/Untracked.ts"
import { lstatOf } from "../host/Files.ts"
import type { Place } from "../host/Place.ts"
import { ABSENT } from "./Prints.ts"
import type { GitIn } from "./Programs.ts"
import { HEAD, printIn } from "./Survey.ts"

/** What one survey may store. Committed files need no room. */
const ROOM: Room = { each: 4 * 1024 * 1024, total: 64 * 1024 * 1024 }
/** With more files than this, the whole index is listed, as a command line has a limit. */
const MAX_NAMED = 100

const [PLAIN, EXECUTABLE] = ["100644", "100755"]

/** Git's mode for a regular file. */
const modeFor = (stats: Stats | undefined): string | undefined =>
  stats?.isFile() ? (stats.mode & 0o100 ? EXECUTABLE : PLAIN) : undefined

type LookUp = (key: string) => string | undefined

/** The key, among what is known, of a file's latest stored version: its print, its permissions and its entry. */
const keyOf = (path: string): string => `/kept/${path}`

const parse = (value: string | null | undefined, print: string): { entry: string; mode: number } | undefined => {
  const [stored, mode, ...entry] = value?.split(" ") ?? []
  return stored === print ? { entry: entry.join(" "), mode: Number(mode) } : undefined
}

/** Stores files through git's filters, and gives their entries. */
const store = Effect.fnUntraced(function* (repository: Repository, paths: ReadonlyArray<string>) {
  yield* git(repository, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], terminated(paths))
  const rows = yield* listFiles(repository, "--stage", "--", ...(paths.length > MAX_NAMED ? [] : paths))
  return new Map(rows.map((row) => [row.slice(row.indexOf("\t") + 1), row.split(" ", 2).join(" ")]))
})

/** Saves blobs from `git gc` for as long as the run is kept. */
const protect = Effect.fnUntraced(function* (repository: Repository, run: string, blobs: ReadonlySet<string>) {
  const tree = yield* git(repository, ["mktree"], Array.from(blobs, (id) => `100644 blob ${id}\t${id}\n`).join(""))
  yield* updateRefs(repository, [`update refs/convoke/${run}/files/${tree} ${tree}`])
})

export const keepingFiles = Effect.fnUntraced(function* (
  looks: Looks,
  gitIn: GitIn,
): Effect.fn.Return<Looks, never, Place | Scope.Scope> {
  const { root, run } = looks
  const blobs = new Set<string>()
  const opened = yield* Effect.gen(function* () {
    const repository = yield* withOwnIndex(yield* findRepository())
    // Git leaves a file's line ends alone if those in its index are as they are.
    yield* git(repository, ["read-tree", "--no-sparse-checkout", "HEAD"])
    yield* Effect.addFinalizer(() => (blobs.size > 0 ? Effect.ignore(protect(repository, run, blobs)) : Effect.void))
    return repository
  }).pipe(Effect.provideContext(yield* Effect.context<Place | Scope.Scope>()), Effect.uninterruptible, Effect.cached)

  const wanted = new Set<string>()
  let wantsAll = false
  let committed: { readonly head: string; readonly entries: ReadonlyMap<string, TreeEntry> } | undefined
  const committedAt = Effect.fnUntraced(function* (head: string) {
    if (committed?.head !== head) committed = { head, entries: yield* entriesOf(yield* opened, head) }
    return committed.entries
  })

  /**
   * Stores files without an index, which costs far less. The index may keep git from changing a file's line ends or its
   * mode, so this gives only the entries of files that git took byte for byte, and whose modes are as committed.
   */
  const storeQuickly = Effect.fnUntraced(function* (paths: ReadonlyArray<string>, now: LookUp) {
    const inHead = yield* committedAt(now(HEAD) || "HEAD")
    const modeOf = (path: string): string => inHead.get(path)?.split(" ", 1)[0] ?? PLAIN
    const plain = paths.filter((path) => modeFor(lstatOf(join(root, path))) === modeOf(path)).slice(0, MAX_NAMED)
    const ids = (plain.length > 0 && (yield* gitIn(root, "hash-object", "-w", "--", ...plain))?.split("\n")) || []
    return new Map(
      plain.flatMap((path, at) =>
        ids[at]?.startsWith(printIn(now(path))!) ? [[path, `${modeOf(path)} ${ids[at]}`]] : [],
      ),
    )
  })

  const keep = Effect.fnUntraced(function* (
    known: ReadonlyMap<string, string>,
    found: Surveyed,
    only?: ReadonlyArray<string>,
  ) {
    const repository = yield* opened
    const delta = { ...found.delta }
    const now: LookUp = (key) => (Object.hasOwn(delta, key) ? (delta[key] ?? undefined) : known.get(key))
    const candidates = only ?? (wantsAll ? [...known.keys(), ...Object.keys(delta)] : wanted)
    const changed = new Set(found.changes.map(({ path }) => path))
    // A file that is as committed again has no entry, though only its mode may have changed.
    const printNow = (path: string) => printIn(now(path) ?? (changed.has(path) ? undefined : known.get(path)))
    const fresh = [...new Set([...candidates, ...changed])].filter((path) => {
      const print = path.startsWith("/") || !(wantsAll || wanted.has(path)) ? undefined : printNow(path)
      const stats = print ? lstatOf(join(root, path)) : undefined
      if (!print || stats?.isDirectory() !== false) return false
      return parse(known.get(keyOf(path)), print)?.mode !== (stats.mode & 0o777)
    })
    const { taken } = sortOut(root, fresh, ROOM)
    const quick = taken.length === 0 ? undefined : yield* storeQuickly(taken, now)
    const rest = taken.filter((path) => !quick?.has(path))
    const entries = rest.length === 0 ? undefined : yield* store(repository, rest)
    for (const path of taken) {
      const [entry, stats] = [quick?.get(path) ?? entries?.get(path), lstatOf(join(root, path))]
      if (entry && stats) delta[keyOf(path)] = `${printNow(path)} ${stats.mode & 0o777} ${entry}`
    }

    const versionOf = Effect.fnUntraced(function* (path: string, print: string, lookUp: LookUp) {
      const kept = parse(lookUp(keyOf(path)), print)
      const head = lookUp(HEAD)
      if (kept || print === ABSENT || !head) return kept
      const entry = (yield* committedAt(head)).get(path)
      return entry && /^1[02]0/.test(entry) && entry.includes(` ${print}`) ? { entry, mode: undefined } : undefined
    })
    // A print says nothing of a mode, so the survey has missed the files of which only that has changed.
    const changes = [...found.changes]
    for (const path of taken.filter((it) => !changed.has(it))) {
      // Its earlier mode is unknown.
      if (known.has(path) && !known.has(keyOf(path))) continue
      const print = printNow(path)!
      const old = yield* versionOf(path, print, (key) => known.get(key))
      const entry = parse(now(keyOf(path)), print)?.entry
      if (old && entry && old.entry.startsWith(PLAIN) !== entry.startsWith(PLAIN))
        changes.push({ path, before: print, after: print })
    }
    const olds = yield* Effect.forEach(changes, ({ path, before }) => versionOf(path, before, (key) => known.get(key)))
    const news = yield* Effect.forEach(changes, ({ path, after }) => versionOf(path, after, now))
    for (const version of [...olds, ...news]) if (version) blobs.add(version.entry.split(" ")[1]!)
    const withKept = (change: FileChange, at: number): FileChange => ({
      ...change,
      kept: { before: olds[at]?.entry, after: news[at]?.entry, mode: olds[at]?.mode },
    })
    return { delta, changes: changes.map(withKept) }
  })

  return {
    ...looks,
    expectWrite: (paths) => {
      wantsAll ||= paths === undefined
      for (const path of paths ?? []) wanted.add(path)
    },
    survey: (known, paths) =>
      Effect.filterOrElse(
        looks.survey(known, paths),
        () => !wantsAll && wanted.size === 0,
        (found) => Effect.orElseSucceed(keep(known, found, paths), () => found),
      ),
  }
})
