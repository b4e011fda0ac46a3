/** Finds where a script may drop a promise, for `guest/LooseEnds.ts` to watch. */
import type { AnyNode } from "acorn"
import { walk } from "./Tree.ts"

export interface Drops {
  /** Calls whose value is thrown away, or put aside. */
  readonly values: ReadonlyArray<AnyNode>
  /** The callbacks of `forEach`. */
  readonly callbacks: ReadonlyArray<AnyNode>
  /** Whether the script has a race, by `Promise.race`, `Promise.any` or a promise of its own that waits for another. */
  readonly mayRace: boolean
}

const nameOf = (node: AnyNode): string | undefined =>
  node.type === "MemberExpression" && node.property.type === "Identifier" ? node.property.name : undefined

/** The calls that can give an expression its value. */
const callsBehind = (node: AnyNode | null | undefined): ReadonlyArray<AnyNode> => {
  switch (node?.type) {
    case "CallExpression":
    case "NewExpression":
    case "ChainExpression":
      return [node]
    case "UnaryExpression":
      return node.operator === "void" ? callsBehind(node.argument) : []
    case "AssignmentExpression":
    case "LogicalExpression":
      return callsBehind(node.right)
    case "ConditionalExpression":
      return [node.consequent, node.alternate].flatMap(callsBehind)
    case "SequenceExpression":
      return node.expressions.flatMap(callsBehind)
    default:
      return []
  }
}

export const findDrops = (tree: AnyNode): Drops => {
  const values: Array<AnyNode> = []
  const callbacks: Array<AnyNode> = []
  // Calls inside a `new Promise(…)` are not dropped: that promise waits for them, as in a timeout.
  const tied = new Set<AnyNode>()
  let mayRace = false
  walk(tree, (node) => {
    if (node.type !== "NewExpression" || node.callee.type !== "Identifier" || node.callee.name !== "Promise") return
    for (const executor of node.arguments) walk(executor, (inner) => void tied.add(inner))
  })
  walk(tree, (node) => {
    if (tied.has(node)) mayRace ||= node.type === "AwaitExpression" || nameOf(node) === "then"
    else if (node.type === "ExpressionStatement") values.push(...callsBehind(node.expression))
    else if (node.type === "VariableDeclarator") values.push(...callsBehind(node.init))
    else if (node.type === "CallExpression") {
      const [method, [first]] = [nameOf(node.callee), node.arguments]
      if (method === "push") values.push(...node.arguments.flatMap(callsBehind))
      if (method === "forEach" && first && first.type !== "SpreadElement") callbacks.push(first)
    }
    mayRace ||= node.type === "Identifier" && /^(?:race|any|withResolvers)$/.test(node.name)
  })
  return { values, callbacks, mayRace }
}
