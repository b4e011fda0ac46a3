/**
 * Links `node_modules` so that a workspace's own packages are the worktree's. A package manager installs those as links
 * to their folders, so through one plain link they would be the user's, without the edits.
 *
 * So the folders on the way to such a link are made anew, and all else in them is a link to the user's. An installed
 * package that depends on one of the workspace's is copied, because Node looks for its imports from its real path.
 */
import * as Effect from "effect/Effect"
import { escape } from "effect/RegExp"
import * as Result from "effect/Result"
import * as Semaphore from "effect/Semaphore"
import * as Fs from "node:fs"
import { basename, dirname, join, relative, resolve } from "node:path"
import { entriesOf, isWithin, realPath } from "../../host/Paths.ts"
import { type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { listFiles } from "../repository/Untracked.ts"
import { copy, type Furnishing, stampOf } from "./Furnishing.ts"

/** The name of the folder that packages are installed in. */
export const NODE_MODULES = "node_modules"

/** One entry of a `node_modules`, at any depth. Paths are absolute, in the user's tree. */
type Installed = { readonly path: string } & (
  | { readonly _tag: "File" }
  | { readonly _tag: "Link"; readonly target: string }
  | { readonly _tag: "Folder"; readonly entries: ReadonlyArray<Installed> }
  | { readonly _tag: "Package"; readonly needs: ReadonlyArray<string>; readonly entries: ReadonlyArray<Installed> }
)

/** Other folders with a dot are caches. The stores are those of pnpm, Yarn's pnpm mode and Bun. */
const HOLDS_PACKAGES = /^([^.]|\.(bin|pnpm|store|bun)$)/

const needsOf = (manifest: string): ReadonlyArray<string> =>
  Result.try(() => {
    const read = JSON.parse(Fs.readFileSync(manifest, "utf8").trimStart()) as Record<string, object | undefined>
    return Object.keys({ ...read.dependencies, ...read.optionalDependencies, ...read.peerDependencies })
  }).pipe(Result.getOrElse(() => []))

const scan = (folder: string): ReadonlyArray<Installed> =>
  entriesOf(folder).map((entry): Installed => {
    const path = join(folder, entry.name)
    if (entry.isSymbolicLink()) return { _tag: "Link", path, target: resolve(folder, Fs.readlinkSync(path)) }
    if (!entry.isDirectory()) return { _tag: "File", path }
    const [manifest, inner] = [join(path, "package.json"), join(path, NODE_MODULES)]
    if (!Fs.existsSync(manifest))
      return { _tag: "Folder", path, entries: HOLDS_PACKAGES.test(entry.name) ? scan(path) : [] }
    return { _tag: "Package", path, needs: needsOf(manifest), entries: Fs.existsSync(inner) ? [folderAt(inner)] : [] }
  })

const folderAt = (path: string): Installed => ({ _tag: "Folder", path, entries: scan(path) })

const everythingIn = (node: Installed): Array<Installed> =>
  "entries" in node ? [node, ...node.entries.flatMap(everythingIn)] : [node]

/** What a package at this path is imported as. */
const nameAt = (path: string): string => /(@[^/]+\/)?[^/]+$/.exec(path)![0]

/** The paths of the links that lead to the repository's own files, of all that depends on those, and of their folders. */
const leadingBack = (root: string, all: ReadonlyArray<Installed>): ReadonlySet<string> => {
  const links = all.filter((node) => node._tag === "Link")
  const linksTo = Map.groupBy(links, ({ target }) => target)
  const needs = all.flatMap((node) => (node._tag === "Package" ? node.needs.map((name) => ({ name, node })) : []))
  const needing = Map.groupBy(needs, ({ name }) => name)
  const own = links.filter(
    ({ target }) => isWithin(root, target) && !target.slice(root.length).includes(`/${NODE_MODULES}/`),
  )
  const found = new Set(own.map(({ path }) => path))
  for (const path of found) {
    for (const link of linksTo.get(path) ?? []) found.add(link.path)
    if (basename(dirname(path)) !== ".bin") for (const { node } of needing.get(nameAt(path)) ?? []) found.add(node.path)
  }
  for (const path of found) if (dirname(path) !== root) found.add(dirname(path))
  return found
}

const rebuild = async (node: Installed, remade: ReadonlySet<string>, root: string, worktree: string): Promise<void> => {
  const moved = (path: string): string => (isWithin(root, path) ? join(worktree, relative(root, path)) : path)
  const target = moved(node.path)
  const isRemade = remade.has(node.path)
  if (node._tag === "Link") {
    // The worktree has no store that is outside every `node_modules`, as with pnpm's `virtualStoreDir`.
    const isThere = isRemade || remade.has(root + node.target.slice(root.length).replace(/(\/node_modules)\/.*/, "$1"))
    return Fs.symlinkSync(isThere ? moved(node.target) : node.target, target)
  }
  if (node._tag === "File") {
    // Scripts in `.bin`, and a package manager's records, hold absolute paths. Latin-1 keeps every byte.
    const [from, to] = [root, worktree].map((path) => Buffer.from(path).toString("latin1")) as [string, string]
    const text = Fs.readFileSync(node.path, "latin1").replaceAll(new RegExp(`${escape(from)}(?=[/"'])`, "g"), () => to)
    return Fs.writeFileSync(target, text, { encoding: "latin1", mode: Fs.statSync(node.path).mode })
  }
  if (!isRemade && basename(node.path) !== ".bin") return Fs.symlinkSync(node.path, target)
  Fs.mkdirSync(target)
  if (node._tag === "Package") {
    for (const { name } of entriesOf(node.path))
      if (name !== NODE_MODULES) await copy(join(node.path, name), join(target, name))
  }
  for (const entry of node.entries) await rebuild(entry, remade, root, worktree)
}

const plan = Effect.fnUntraced(function* (repository: Repository, top: string) {
  const { root } = repository
  const manifests = (yield* listFiles(repository, "--cached", "--others", "--exclude-standard"))
    .filter((path) => basename(path) === "package.json" && !path.split("/").includes(NODE_MODULES))
    .map((path) => join(root, dirname(path), NODE_MODULES))
  const places = [...new Set([top, ...manifests.filter((path) => isWithin(dirname(top), path))])]
  const folders = yield* onDisk(() => places.filter((path) => Fs.existsSync(path)).map(folderAt))
  const all = folders.flatMap(everythingIn)
  const back = leadingBack(root, all)
  // A package's own `node_modules` may lead back only by its `.bin`, or by a link to the store.
  const remade = new Set(back.size === 0 ? [] : [...back, ...places])
  const watched = [
    ...places,
    ...all.filter(({ _tag, path }) => _tag === "Folder" && remade.has(path)).map(({ path }) => path),
  ]
  const stamp = (): string => watched.map((path) => stampOf(realPath(path))).join()
  const version = stamp()
  const furnishings = folders.map((folder): Furnishing => ({
    path: relative(root, folder.path),
    version,
    make: (worktree) => onDisk(() => rebuild(folder, remade, root, worktree.root)),
  }))
  return { furnishings, isCurrent: () => stamp() === version }
})

/** Gives the `node_modules` at `top`, and that of each package below it. They are read again after an install. */
export const installedPackages = (repository: Repository, top: string): GitEffect<ReadonlyArray<Furnishing>> => {
  let last: Effect.Success<ReturnType<typeof plan>> | undefined
  return Effect.gen(function* () {
    if (!last?.isCurrent()) last = yield* plan(repository, top)
    return last.furnishings
  }).pipe(Semaphore.withPermit(Semaphore.makeUnsafe(1)))
}
