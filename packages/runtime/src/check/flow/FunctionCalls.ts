/** Calls of functions and methods. */
import type { AnyNode } from "acorn"
import type { Frame } from "./Facts.ts"
import { callGlobal, callUnknown, promiseOf } from "./GlobalCalls.ts"
import { callListMethod, type MethodCall, tuple } from "./Lists.ts"
import type { Machine } from "./Machine.ts"
import { bind, elementOf, evaluateKey, memberOf, noteRead } from "./Members.ts"
import { type FunctionNode, methodOf, type NodeOf } from "./Outline.ts"
import * as Values from "./Value.ts"
import type { Closure, PromiseShape, Scope, Value } from "./Value.ts"

const KEEPS_TEXT = /^(?:trim\w*|to\w+Case|replace(?:All)?|slice|substring|normalize|toString)$/
const SEARCHES_TEXT = /^(?:includes|startsWith|endsWith|match|matchAll|search|indexOf)$/
const LOOKS_UP = /^(?:has|includes|indexOf|some|every|find|findIndex)$/
/** Stands for the arguments after a spread. */
const MAX_SPREAD = 6

/** A function as a value. A hoisted one may be called from anywhere, so it cannot rely on earlier tests for `null`. */
export const closureOf = (m: Machine, node: FunctionNode, hoistedTo?: Scope): Value => {
  const closure: Closure = hoistedTo
    ? { node, scope: hoistedTo, settled: 0n, repeats: [] }
    : { node, scope: m.scope, settled: m.doubts & ~m.open, repeats: m.frames.flatMap(({ repeat }) => repeat ?? []) }
  return Values.make({ kind: "function", closures: [closure] })
}

const run = (m: Machine, closure: Closure, args: ReadonlyArray<Value>, node: AnyNode): Value => {
  const { params, body, async, generator } = closure.node
  closure.called = true
  // A helper that takes a callback may be entered again from that callback, which is not recursion.
  const depth = m.running.filter((running) => running === closure.node).length
  if (depth > (args.some(({ shape }) => shape.kind === "function") ? 1 : 0))
    return Values.unknown(Values.union(args, Values.originsOf))

  const { scope, open, running } = m
  const before = m.paid
  const frame: Frame = { kind: "function", node, results: [] }
  m.scope = { owner: closure.node, parent: closure.scope, values: new Map() }
  m.running = [...running, closure.node]
  m.open &= ~closure.settled
  m.within(frame, () => {
    for (const [index, param] of params.entries()) {
      if (param.type === "RestElement") bind(m, param.argument, tuple(args.slice(index)), "declare")
      else bind(m, param, args[index] ?? Values.NOTHING, "declare")
    }
    if (body.type !== "BlockStatement") return frame.results!.push(m.settle(m.evaluate(body)))
    m.execute(body)
    return m.alive && frame.results!.push(Values.marked(Values.NOTHING, m.pathFrom(frame)))
  })
  Object.assign(m, { scope, running, open: m.open | (open & closure.settled) })
  const result = Values.joinAll(frame.results!) ?? Values.unknown()
  if (generator) return Values.unknown(Values.blur(result).from)
  return async ? promiseOf(result, m.paid > before) : result
}

/** Calls a value. */
export const invoke = (m: Machine, callee: Value, args: ReadonlyArray<Value>, node: AnyNode): Value => {
  const { shape } = callee
  // As a callback, a global has no use for the index.
  if (shape.kind === "global") return Values.marked(callGlobal(m, shape.path, args.slice(0, 1), node), callee.from)
  if (shape.kind !== "function") return callUnknown(m, Values.blur(callee).from, args, node)
  const [only, ...others] = shape.closures
  if (others.length === 0 && !callee.from) return run(m, only!, args, node)
  const results = shape.closures.map((closure) =>
    m.perhaps({ kind: "branch", node, test: callee.from }, () => run(m, closure, args, node)),
  )
  return Values.marked(Values.joinAll(results)!, callee.from)
}

const evaluateArguments = (m: Machine, nodes: ReadonlyArray<AnyNode>): Array<Value> =>
  nodes.flatMap((node): Value | ReadonlyArray<Value> => {
    if (node.type !== "SpreadElement") return m.evaluate(node)
    const value = m.evaluate(node.argument)
    noteRead(m, { node, owner: node.argument, how: "iterate", key: undefined, value })
    if (value.shape.kind === "list" && value.shape.items) return value.shape.items
    const isAdded = methodOf(m.outline.parentOf(node)) === "push"
    return isAdded
      ? Values.marked(elementOf(m, value), value.from)
      : Array(MAX_SPREAD).fill(Values.unknown(Values.originsOf(value)))
  })

const chain = (m: Machine, { node, name, owner, args }: MethodCall, promise: PromiseShape): Value => {
  promise.chained = true
  m.detached = true
  const before = m.paid
  const value = Values.awaited(owner)
  const call = (callback: Value | undefined, given: Value, kind: Frame["kind"]): Value =>
    Values.awaited(m.perhaps({ kind, node }, () => m.invoke(callback ?? Values.NOTHING, [given], node)))
  let result = name === "then" ? call(args[0], value, "callback") : value
  const handler = name === "then" ? args[1] : args[0]
  if (handler !== undefined) {
    const handled = call(handler, Values.unknown(), "deferred")
    if (name !== "finally") result = Values.join(result, handled)
  }
  return promiseOf(result, promise.paid || m.paid > before)
}

/** Marks what comes of searching an agent's text for a pattern. */
export const searchText = (m: Machine, text: Value, node: AnyNode): Value => {
  if (text.shape.kind !== "text" || !text.shape.answer) return Values.unknown(Values.originsOf(text))
  const mark = m.mark()
  m.facts.patterns.push({ ...m.site(node), value: text, mark })
  return Values.unknown(Values.originsOf(text) | mark)
}

const callMethod = (m: Machine, call: MethodCall): Value => {
  const { node, name, owner, args } = call
  const { shape } = owner
  if (shape.kind === "promise" && /^(?:then|catch|finally)$/.test(name)) return chain(m, call, shape)
  if (shape.kind === "function")
    return invoke(m, owner, Array(MAX_SPREAD).fill(Values.unknown(Values.union(args, Values.originsOf))), node)
  if (shape.kind === "text" && SEARCHES_TEXT.test(name)) return searchText(m, owner, node)
  if (/^(?:test|exec)$/.test(name) && args[0]?.shape.kind === "text") return searchText(m, args[0], node)
  const listed = callListMethod(m, call)
  const result = listed ?? callUnknown(m, Values.blur(owner).from, args, node)
  if (shape.kind === "text" && KEEPS_TEXT.test(name)) return Values.make(shape, result.from)
  if (shape.kind === "text" || !LOOKS_UP.test(name)) return result
  const mark = m.mark()
  m.facts.lookups.push({ ...m.site(node), value: owner, mark })
  return Values.marked(result, mark)
}

const callMember = (m: Machine, node: NodeOf<"CallExpression">, callee: NodeOf<"MemberExpression">): Value => {
  const evaluateOwner = (): Value => m.evaluate(callee.object)
  const isHandled = methodOf(node) === "catch" || (methodOf(node) === "then" && node.arguments.length > 1)
  const owner = skipNull(m, callee, isHandled ? m.perhaps({ kind: "try", node }, evaluateOwner) : evaluateOwner())
  const [key] = evaluateKey(m, callee)
  noteRead(m, { node: callee.property, owner: callee.object, how: "method", key, value: owner })
  const { shape } = owner
  const isOwn = shape.kind === "object" && (key === undefined || shape.fields.has(key))
  if (isOwn || (shape.kind === "global" && !shape.path.startsWith("args"))) {
    return callValue(m, memberOf(m, owner, key, callee), node)
  }
  return callMethod(m, { node, name: key ?? "", owner, args: evaluateArguments(m, node.arguments) })
}

const callValue = (m: Machine, callee: Value, node: NodeOf<"CallExpression" | "NewExpression">): Value => {
  const args = evaluateArguments(m, node.arguments)
  if (callee.shape.kind === "global") return callGlobal(m, callee.shape.path, args, node)
  return node.type === "NewExpression" ? callUnknown(m, callee.from, args, node) : invoke(m, callee, args, node)
}

/** After `?.`, the rest of the chain runs only if the owner is not `null`. */
export const skipNull = (m: Machine, node: NodeOf<"MemberExpression">, owner: Value): Value => {
  if (!node.optional) return owner
  m.skipped |= owner.maybe
  m.open &= ~owner.maybe
  return owner
}

/** Evaluates a call, with or without `new`. */
export const evaluateCall = (m: Machine, node: NodeOf<"CallExpression" | "NewExpression">): Value => {
  const result =
    node.type === "CallExpression" && node.callee.type === "MemberExpression"
      ? callMember(m, node, node.callee)
      : callValue(m, m.evaluate(node.callee), node)
  if (result.shape.kind === "promise") result.shape.origin = node
  return result
}
