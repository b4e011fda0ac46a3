/** Follows imports and `foreach` children, and gives every node its id in the whole graph. */
import * as Result from "effect/Result"
import { dirname } from "node:path"
import { once, shownPath } from "../../../host/Files.ts"
import { locate, realPath } from "../../../host/Paths.ts"
import type { Place } from "../../../host/Place.ts"
import { type At, type Faults, quote, siteOf, type Written } from "../model/Faults.ts"
import { MAX_NODES } from "../model/TaskModel.ts"
import type { CrewplaneConfig } from "../read/CrewplaneConfig.ts"
import type { Declared, Import, Inclusion } from "../read/Nodes.ts"
import { MAX_SOURCE_MB, readTextFile, whyClosed } from "../read/ProjectFiles.ts"
import { readTaskFile, type TaskFile } from "../read/TaskFile.ts"

const MAX_DEPTH = 50
const MAX_TOTAL_SIZE = 32 * 1024 * 1024

/** What every stage of checking has at hand. */
export interface Project {
  readonly place: Place
  readonly config: CrewplaneConfig
  readonly faults: Faults
}

/** One use of a file. A file that is imported twice has two scopes. */
export interface FileScope {
  readonly file: TaskFile
  /** The file's real path. */
  readonly path: string
  /** What goes before the ids of the file's nodes. */
  readonly prefix: string
  readonly parent: FileScope | undefined
  /** The parameters in the `with` of its import. */
  readonly params: ReadonlyMap<string, Written>
  /** The `foreach` node that it runs under. */
  readonly group: string | undefined
}

/** A node with its id in the whole graph. */
export interface Placed {
  readonly id: string
  readonly node: Declared
  readonly scope: FileScope
  /** For an input node that an import binds: the node that replaces it, by the name that the parent scope uses. */
  readonly boundTo: Written | undefined
  /** It is the input that gets its group's item. */
  readonly isItem: boolean
}

/** All the files of a workflow. */
export interface Layout {
  readonly root: FileScope
  readonly scopes: ReadonlyArray<FileScope>
  /** In declared order: imported nodes first. */
  readonly nodes: ReadonlyMap<string, Placed>
  /** Each import with the nodes that it brought, inner ones first. */
  readonly imports: ReadonlyArray<{
    readonly entry: Import
    readonly into: FileScope
    readonly ids: ReadonlyArray<string>
  }>
  /** The prefixes of imports that could not be read. */
  readonly unread: ReadonlyArray<string>
  /** Counts characters against the limit on the whole. False, with a finding, once that is passed. */
  readonly spend: (size: number, at: At) => boolean
}

/** A scope and those around it, nearest first. */
export const outwardFrom = (scope: FileScope | undefined): ReadonlyArray<FileScope> =>
  scope ? [scope, ...outwardFrom(scope.parent)] : []

/** Gives nothing if a limit is passed. */
export const layOut = (
  rootFile: TaskFile,
  rootPath: string,
  { place, config, faults }: Project,
): Layout | undefined => {
  const scopes: Array<FileScope> = []
  const nodes = new Map<string, Placed>()
  const ids: Array<string> = []
  const imports: Array<Layout["imports"][number]> = []
  const unread: Array<string> = []
  let total = 0
  let overLimit = false
  const pass = (at: At, limit: string): undefined => {
    if (!overLimit) faults.block("limit", at, `The workflow is over the limit of ${limit}.`, "Split it into several.")
    overLimit = true
  }
  const spend = (size: number, at: At): boolean => {
    if ((total += size) > MAX_TOTAL_SIZE) pass(at, "32 MB, with its imports and parameters filled in")
    return !overLimit
  }

  const real = once(realPath)
  const read = once((path: string): Result.Result<TaskFile | undefined, string> => {
    const closed = whyClosed(place.folder, config.allowedPaths, path)
    const source = closed === undefined ? readTextFile(path, MAX_SOURCE_MB) : Result.fail(closed)
    return Result.map(source, (text) => readTaskFile(shownPath(place, path), text, config, faults))
  })

  const open = ({ text, at }: Written, parent: FileScope): Pick<FileScope, "file" | "path"> | undefined => {
    const refuse = (why: string, fix: string): undefined =>
      faults.block("import", at, `The workflow ${quote(text)} ${why}.`, fix)
    if (!text.toLowerCase().endsWith(".md")) return refuse("is not a .md file", "Name a task file.")
    const path = real(locate(dirname(parent.path), place.home, text))
    const chain = outwardFrom(parent).map((scope) => scope.path)
    if (chain.includes(path)) {
      const cycle = [path, ...chain.slice(0, chain.indexOf(path) + 1)].toReversed()
      return refuse(`closes an import cycle: ${cycle.map((file) => shownPath(place, file)).join(" → ")}`, "Break it.")
    }
    if (chain.length > MAX_DEPTH) return pass(at, `${MAX_DEPTH} levels of imports`)
    if (scopes.length > MAX_NODES) return pass(at, "10,000 imports")
    return Result.match(read(path), {
      onFailure: (why) => refuse(why, "Give a path from this file's folder to a task file inside the project."),
      onSuccess: (file) => (file && spend(file.size, at) ? { file, path } : undefined),
    })
  }

  /** From the id of each input node that is bound, to what it is bound to. */
  const bindings = (child: TaskFile, inputs: Iterable<readonly [string, Written]>): ReadonlyMap<string, Written> => {
    const bound = new Map<string, Written>()
    for (const [name, target] of inputs) {
      const id = child.inputs.get(name)
      const refuse = (why: string, fix: string): undefined =>
        faults.block("import", target.at, `The input ${quote(name)} of ${child.frontmatter.at.file} ${why}.`, fix)
      if (id === undefined) {
        refuse("is not declared", faults.suggest(name, child.inputs.keys(), "Add it to that file's inputs."))
      } else if (bound.has(id)) refuse("is bound twice", "Keep one of the two.")
      else bound.set(id, target)
    }
    return bound
  }

  const include = (child: Inclusion, prefix: string, parent: FileScope, group?: string, item?: Written): void => {
    const opened = child.path && !overLimit ? open(child.path, parent) : undefined
    if (opened === undefined) return void unread.push(prefix)
    const bound = bindings(opened.file, item ? [[item.text, item], ...child.inputs] : child.inputs)
    visit({ ...opened, prefix, parent, params: child.params, group }, bound, item)
  }

  const visit = (scope: FileScope, bound: ReadonlyMap<string, Written>, item?: Written): void => {
    scopes.push(scope)
    for (const entry of scope.file.imports) {
      const before = ids.length
      include(entry, `${scope.prefix}${entry.alias.text}.`, scope, scope.group)
      if (entry.needs.length > 0) imports.push({ entry, into: scope, ids: ids.slice(before) })
    }
    for (const node of scope.file.nodes.values()) {
      if (ids.length >= MAX_NODES) return pass(node.at, "10,000 nodes")
      const id = scope.prefix + node.id
      const first = nodes.get(id)?.node
      if (first) {
        const message = `The id ${quote(id)} is repeated once imports are added: ${siteOf(first.at)} has it too.`
        faults.block("repeated-id", node.at, message, "Rename the node, or the import's alias.")
        continue
      }
      const target = bound.get(node.id)
      const isItem = item !== undefined && target === item
      nodes.set(id, { id, node, scope, boundTo: isItem ? undefined : target, isItem })
      ids.push(id)
      if (node.kind !== "foreach") continue
      if (scope.group === undefined) include(node.child, `${id}.`, scope, id, node.itemInput)
      else node.field.refuse("foreach", "is a foreach inside the child of another", "Move it to the parent workflow.")
    }
  }

  const root = {
    file: rootFile,
    path: real(rootPath),
    prefix: "",
    parent: undefined,
    params: new Map(),
    group: undefined,
  }
  visit(root, new Map())
  return overLimit ? undefined : { root, scopes, nodes, imports, unread, spend }
}
