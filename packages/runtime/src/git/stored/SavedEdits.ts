/**
 * A run's edits are refs of the repository that it worked in, which may be gone when the journal is next used. So they are
 * saved beside the journal too, in `edits/RUN`: a list of the refs, and git packs. The packs hold only the files that the
 * run changed, as a journal may be cached in CI, and a snapshot has all of the user's uncommitted work.
 */
import type { WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import { basename, join } from "node:path"
import { tried } from "../../host/Files.ts"
import { stateFolder } from "../../host/Folders.ts"
import type { Place } from "../../host/Place.ts"
import { git, type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { asLines, changesOf, presentAmong, type TreeEntry } from "../repository/Objects.ts"

/** What each of a run's refs points to, by its full name. */
export type RunRefs = ReadonlyMap<string, string>

export const savedFolder = (run: string, place: Place): string => join(stateFolder(place), "edits", run)

/** What a ref of a run is for: `kept`, `landed` and so on, or `branch`. */
export const kindOf = (ref: string): string => (ref.startsWith("refs/heads/") ? "branch" : ref.split("/")[3]!)

/** These refs only keep objects. Once made, they stay as they are until `gc`. */
export const isLasting = (ref: string): boolean => ["kept", "held", "files"].includes(kindOf(ref))

export const refsOfRun = (repository: Repository, run: string): GitEffect<RunRefs> =>
  Effect.map(
    git(repository, [
      "for-each-ref",
      "--format=%(refname) %(objectname)",
      `refs/convoke/${run}/`,
      `refs/heads/convoke/${run}/`,
    ]),
    (text) => new Map(text.matchAll(/(\S+) (\w+)/g).map(([, name = "", id = ""]) => [name, id])),
  )

/** In a copy that lacks part of a commit, its `kept` ref points elsewhere. */
export const asMeant = (refs: RunRefs): RunRefs =>
  new Map(refs.entries().map(([name, id]) => [name, kindOf(name) === "kept" ? basename(name) : id]))

export const savedRefs = (folder: string): RunRefs =>
  tried((): RunRefs => new Map(JSON.parse(Fs.readFileSync(join(folder, "refs.json"), "utf8")))) ?? new Map()

/** What only the journal knows of a run: the commits of its agents' edits, and the files written with no worktree. */
export interface Journaled {
  readonly commits: ReadonlyArray<string>
  readonly written: ReadonlyArray<TreeEntry>
}

const blobsIn = (entries: ReadonlyArray<TreeEntry>): Set<string> =>
  new Set(entries.flatMap((entry) => /^1[02]\d+ (\w+)$/.exec(entry ?? "")?.[1] ?? []))

/** An index of version 2 has a header and 256 running counts, and then the ids. A pack is named by a hash of their size. */
const IDS_AT = 8 + 256 * 4

const packedIn = (folder: string): Set<string> => {
  const ids = new Set<string>()
  for (const file of Fs.readdirSync(folder)) {
    const hash = /^pack-(\w+)\.idx$/.exec(file)?.[1]
    if (hash === undefined) continue
    const [index, size] = [Fs.readFileSync(join(folder, file)), hash.length / 2]
    const end = IDS_AT + index.readUInt32BE(IDS_AT - 4) * size
    for (let at = IDS_AT; at < end; at += size) ids.add(index.toString("hex", at, at + size))
  }
  return ids
}

/** What a clone lacks of the `added` refs, but for the files that the run did not change or that are in `folder` already. */
const objectsOf = Effect.fnUntraced(function* (
  repository: Repository,
  added: RunRefs,
  folder: string,
  { commits, written }: Journaled,
) {
  const ofAgents = new Set(commits)
  const isEdit = ([name, id]: readonly [string, string]): boolean =>
    ofAgents.has(id) || ["branch", "landed", "tries"].includes(kindOf(name))
  const edits = [...new Set([...added].filter(isEdit).map(([, id]) => id))]
  const args = ["rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--ignore-missing", "--stdin"]
  const [skeleton, changes, packed] = yield* Effect.all(
    [
      git(repository, args, asLines([...new Set(added.values()), "^HEAD"])),
      changesOf(repository, edits),
      onDisk(() => packedIn(folder)),
    ],
    { concurrency: 3 },
  )
  const changed = edits.flatMap(changes).flatMap(({ before, after }) => [before, after])
  const blobs = yield* presentAmong(repository, blobsIn([...written, ...changed]).difference(packed))
  return [...skeleton.split("\n").filter((line) => /^\w+$/.test(line) && !packed.has(line)), ...blobs]
})

/** Saves the run's refs as they are now. Each time adds a pack of what is new. */
export const saveEdits = Effect.fnUntraced(function* (
  repository: Repository,
  run: string,
  folder: string,
  journaled: Journaled,
): Effect.fn.Return<void, WorkspaceError> {
  const [before, now] = [savedRefs(folder), asMeant(yield* refsOfRun(repository, run))]
  if (now.size === 0) return
  yield* noteCheckout(folder, repository.root)
  const added = new Map(now.entries().filter(([name, id]) => before.get(name) !== id))
  const objects = added.size === 0 ? [] : yield* objectsOf(repository, added, folder, journaled)
  if (objects.length > 0) yield* writePack(repository, objects, folder)
  yield* onDisk(() => {
    const [file, refs] = [join(folder, "refs.json"), [...before.entries().filter(([name]) => isLasting(name)), ...now]]
    Fs.writeFileSync(`${file}.${process.pid}`, JSON.stringify([...new Map(refs)]), { flush: true })
    Fs.renameSync(`${file}.${process.pid}`, file)
  })
})

const packsOf = ({ commonDir }: Repository): string => join(commonDir, "objects", "pack")

/** Git takes a pack for whole once its index is there. */
const copyPack = (name: string, from: string, to: string): void => {
  Fs.mkdirSync(to, { recursive: true })
  for (const file of [`${name}.pack`, `${name}.idx`]) {
    const temporary = join(to, `tmp_${process.pid}_${file}.part`)
    Fs.copyFileSync(join(from, file), temporary)
    Fs.renameSync(temporary, join(to, file))
  }
}

/** Git writes a pack among the repository's own and renames it, which it cannot do to another disk. */
const writePack = Effect.fnUntraced(function* (repository: Repository, objects: ReadonlyArray<string>, folder: string) {
  const packs = packsOf(repository)
  const made = yield* onDisk(() => Fs.mkdtempSync(join(packs, "tmp_convoke_")))
  const args = ["pack-objects", "--quiet", "--window=0", "--index-version=2", join(made, "pack")]
  yield* git(repository, args, asLines(objects)).pipe(
    Effect.flatMap((ids) => onDisk(() => ids.split("\n").forEach((id) => copyPack(`pack-${id}`, made, folder)))),
    Effect.ensuring(Effect.ignore(onDisk(() => Fs.rmSync(made, { recursive: true })))),
  )
})

/** Gives a repository the saved objects. */
export const unpackEdits = (repository: Repository, folder: string): GitEffect<void> =>
  onDisk(() => {
    for (const file of tried(() => Fs.readdirSync(folder)) ?? [])
      if (file.endsWith(".idx") && !Fs.existsSync(join(packsOf(repository), file)))
        copyPack(basename(file, ".idx"), folder, packsOf(repository))
  })

/** The roots of the checkouts that are known to have had the run's refs. */
export const checkoutsOf = (folder: string): ReadonlyArray<string> =>
  tried(() => Fs.readFileSync(join(folder, "checkouts"), "utf8").split("\0").filter(Boolean)) ?? []

export const noteCheckout = (folder: string, root: string): GitEffect<void> =>
  onDisk(() => {
    Fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
    if (!checkoutsOf(folder).includes(root)) Fs.appendFileSync(join(folder, "checkouts"), `${root}\0`)
  })
