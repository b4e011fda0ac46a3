/** Which worktree each node of the whole graph runs in, and whether each worktree's nodes run one after another. */
import { type Faults, quote } from "../model/Faults.ts"
import type { AgentNode, TaskNode, Worktree } from "../model/TaskModel.ts"
import type { Layout, Placed, Project, FileScope } from "./Imports.ts"

const declaredIn = ({ file, prefix }: FileScope, name: string): Worktree | undefined => {
  const worktree = file.worktrees.get(name)
  return worktree && { ...worktree, id: prefix + name }
}

const defaultOf = (scope: FileScope): Worktree | undefined => {
  const [only, second] = scope.file.worktrees.keys()
  if (only !== undefined) return second === undefined ? declaredIn(scope, only) : undefined
  const inherited = scope.parent && defaultOf(scope.parent)
  // The items of a `foreach` run side by side, so each needs a worktree of its own.
  return inherited && scope.group !== scope.parent?.group
    ? { ...inherited, id: scope.prefix + inherited.id }
    : inherited
}

/** The worktree that a node runs in. */
export const worktreeOf = ({ node, scope }: Placed): Worktree | undefined => {
  if (node.kind !== "agent") return undefined
  const chosen = node.field.get("worktree").word()
  return chosen === undefined ? defaultOf(scope) : declaredIn(scope, chosen)
}

/** The worktrees that nodes run in. It checks the branches that are asked for. */
export const usedWorktrees = ({ nodes, scopes }: Layout, { faults }: Project): ReadonlyArray<Worktree> => {
  const used = new Map<string, Worktree>()
  const branches = new Set<string>()
  for (const placed of nodes.values()) {
    const worktree = worktreeOf(placed)
    if (worktree === undefined || used.has(worktree.id)) continue
    used.set(worktree.id, worktree)
    const { branchName, at } = worktree
    if (branchName === undefined) continue
    if (branches.has(branchName) || placed.scope.group !== undefined) {
      const message = `The branch ${quote(branchName)} would be that of several lines.`
      faults.block("worktree", at, message, "Give each its own branch_name or, under a foreach, none.")
    }
    branches.add(branchName)
  }
  const places = new Set(used.values().map(({ at }) => at))
  for (const { id, at, createsBranch } of scopes.flatMap(({ file }) => [...file.worktrees.values()])) {
    if (!createsBranch || places.has(at)) continue
    faults.block("worktree", at, `The worktree ${quote(id)} has a branch, but no node.`, "Remove it, or choose it.")
  }
  return [...used.values()]
}

const keptWorktreeOf = (node: TaskNode | undefined): string | undefined =>
  node?.kind === "agent" && node.worktree?.kind === "worktree" ? node.worktree.id : undefined

/** Checks that each worktree has one executor at a time. `order` has each node after those that it needs. */
export const checkWorktreeOrder = (
  order: ReadonlyArray<TaskNode>,
  nodes: ReadonlyMap<string, TaskNode>,
  isAncestor: (ancestor: string, node: TaskNode) => boolean,
  faults: Faults,
): void => {
  const latest = new Map<string, AgentNode>()
  for (const node of order) {
    const worktree = keptWorktreeOf(node)
    if (worktree === undefined || node.kind !== "agent") continue
    const refuse = (fault: string, fix: string): undefined =>
      faults.block("worktree", node.at, `Node ${quote(node.name)}, in the worktree ${quote(worktree)}, ${fault}.`, fix)
    if (node.providers.filter(({ role }) => role === "executor").length > 1) {
      refuse("has several executors", "Keep one, or use a snapshot.")
    }
    const before = latest.get(worktree)
    if (before && !isAncestor(before.id, node)) {
      refuse(`could run at the same time as ${quote(before.id)}`, "Make one need the other, or give each a worktree.")
    }
    latest.set(worktree, node)
    for (const { id } of node.needs.filter(({ id }) => (keptWorktreeOf(nodes.get(id)) ?? worktree) !== worktree)) {
      refuse(`needs ${quote(id)}, whose edits are in another`, "Lines are never merged. Put both in one worktree.")
    }
  }
}
