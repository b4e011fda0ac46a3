/** Calls of the dialect's globals, and of the built-ins that values pass through. */
import type { AnyNode } from "acorn"
import { answerFor, jsonOf, optionOf } from "./AgentShapes.ts"
import { type Call, type FanOut, type Frame, REMAINING, SPENT } from "./Facts.ts"
import { alignedWith, concatenate, forEachItem } from "./Lists.ts"
import type { Machine } from "./Machine.ts"
import { elementOf, embed, listOf, memberOf, noteRead, readBudget } from "./Members.ts"
import { argumentOf, isFunction } from "./Outline.ts"
import * as Values from "./Value.ts"
import type { ListShape, Marks, Value } from "./Value.ts"

type Args = ReadonlyArray<Value>

/** A promise of a value. */
export const promiseOf = (value: Value, paid: boolean): Value =>
  Values.make({ kind: "promise", value: Values.awaited(value), paid })

const paidFor = (m: Machine, value: Value): Value => {
  m.paid++
  return promiseOf(value, true)
}

/** Calls something unknown. It may call the functions that it is given, and its result may depend on anything. */
export const callUnknown = (m: Machine, from: Marks, args: Args, node: AnyNode): Value => {
  const given = from | Values.union(args, Values.originsOf)
  const callBack = (callback: Value): Marks =>
    m.perhaps(
      { kind: "deferred", node },
      () => Values.blur(m.invoke(callback, Array(4).fill(Values.unknown(m.partOf(given))), node)).from,
    )
  return Values.unknown(given | Values.union(args, (arg) => (arg.shape.kind === "function" ? callBack(arg) : 0n)))
}

/** The call whose own text has the prompt. */
const authoredAt = (m: Machine, node: AnyNode): AnyNode => {
  const handsOn = (call: AnyNode): boolean => isFunction(m.outline.variableOf(argumentOf(call, 0))?.declaration)
  let at = node
  for (const frame of m.frames.toReversed()) {
    if (!handsOn(at) || frame.repeat?.over) break
    if (frame.kind === "function" && frame.node.type === "CallExpression" && frame.node.callee.type === "Identifier") {
      if (m.outline.variableOf(frame.node.callee)) at = frame.node
    }
  }
  return at
}

const agent = (m: Machine, [prompt, options]: Args, node: AnyNode): Value => {
  const marks = { mark: m.mark(), verdict: m.mark(), doubt: m.doubt() }
  const given = optionOf({ options }, "schema")
  const schema = typeof given === "string" ? undefined : jsonOf(given.value)
  const site = m.site(node)
  const call: Call = { ...site, ...marks, at: authoredAt(m, node), prompt, options, schema, phase: m.phase }
  for (const holder of [m.facts, ...m.frames.map((frame) => frame.fanOut ?? frame.loop)]) holder?.calls.push(call)
  m.facts.sinks.push({ ...site, kind: "prompt", from: prompt ? embed(m, prompt, argumentOf(node, 0)) : 0n })
  const text = Values.make({ kind: "text", words: "", answer: true }, marks.mark)
  return paidFor(m, { ...(given === "absent" ? text : answerFor(m, schema, marks)), maybe: marks.doubt })
}

const runThunks = (m: Machine, fanOut: FanOut, thunks: Value): Value => {
  const { node, list } = fanOut
  if (thunks.shape.kind !== "function") return Values.awaited(thunks)
  const { closures } = thunks.shape
  const results = closures.map((closure) => {
    // A thunk stands for many if it was made in a loop or a callback that has ended since.
    const made = closure.repeats.filter((repeat) => !m.frames.some((frame) => frame.repeat === repeat))
    const repeat =
      made.length > 0 ? { item: Values.union(made, ({ item }) => item), over: made.at(-1)!.over } : undefined
    const frame: Frame = {
      kind: "stage",
      node,
      fanOut,
      repeat,
      times: repeat && closures.length === 1 ? list.width : 1,
    }
    const thunk = Values.make({ kind: "function", closures: [closure] })
    return Values.awaited(m.perhaps(frame, () => m.invoke(thunk, [], node)))
  })
  fanOut.results.push(...results)
  return Values.joinAll(results)!
}

const runStages = (m: Machine, fanOut: FanOut): Value => {
  const { node, list, args } = fanOut
  const [items = Values.unknown(), ...stages] = args
  const repeat = { item: m.mark(), over: items }
  const item = { ...Values.marked(elementOf(m, items), repeat.item), maybe: 0n }
  const index = { ...Values.unknown(repeat.item), indexOf: list }
  let previous: Value = item
  for (const stage of stages) {
    const given = [{ ...previous, maybe: 0n, blanks: undefined }, item, index]
    const frame: Frame = { kind: "stage", node, fanOut, repeat, times: list.width }
    previous = Values.awaited(m.perhaps(frame, () => m.invoke(stage, given, node)))
    fanOut.results.push(previous)
    m.detached = true
  }
  return previous
}

const fanOut = (m: Machine, kind: FanOut["kind"], args: Args, node: AnyNode): Value => {
  const [given = Values.unknown()] = args
  const list = listOf(m, given)
  const site = m.site(node)
  const marks = { mark: m.mark(), whole: m.whole() }
  const record: FanOut = { ...site, ...marks, kind, args, list, calls: [], results: [], hole: 0n, throws: false }
  m.facts.fanOuts.push(record)
  m.facts.sinks.push({ ...site, kind: "work", from: given.from })
  const first = argumentOf(node, 0)
  if (given.maybe) noteRead(m, { node: first, owner: first, how: "iterate", key: undefined, value: given })

  const values =
    kind === "pipeline"
      ? [runStages(m, record)]
      : (list.items ?? [list.element ?? Values.unknown()]).map((thunks) => runThunks(m, record, thunks))
  const hasHoles =
    record.throws || record.results.some((it) => it.maybe & ~m.facts.optional || it.blanks || Values.isNullish(it))
  const results = values.map((value): Value => ({
    ...Values.marked(Values.loosen(value), marks.mark),
    maybe: hasHoles ? m.doubt() : 0n,
  }))
  record.hole = Values.union(results, ({ maybe }) => maybe)
  const items = kind === "parallel" && list.items !== undefined ? results : undefined
  const shape: ListShape = {
    ...alignedWith(list, Values.joinAll(results)),
    items,
    counted: false,
    dropped: 0n,
    results: marks.mark,
  }
  return paidFor(m, Values.make(shape, given.from | marks.mark | marks.whole))
}

const range = (m: Machine, length: Value): Value => {
  m.facts.sizes |= length.from
  return Values.make(
    { kind: "list", element: Values.unknown(), width: Values.numberOf(length), counted: true },
    m.partOf(length.from),
  )
}

const arrayFrom = (m: Machine, [source = Values.unknown(), callback]: Args, node: AnyNode): Value => {
  const { shape } = source
  if (shape.kind === "text" || shape.kind === "constant")
    return callUnknown(m, source.from, callback ? [callback] : [], node)
  const hasLength = shape.kind === "object" && shape.fields.has("length")
  const list = hasLength ? range(m, memberOf(m, source, "length", node)) : concatenate(m, [source])
  return callback ? Values.make(alignedWith(listOf(m, list), forEachItem(m, node, list, callback)), list.from) : list
}

const promiseAll = (m: Machine, given: Value): Value => {
  const list = listOf(m, given)
  const paid = list.element?.shape.kind === "promise" && list.element.shape.paid
  const shape = {
    ...alignedWith(list, list.element && Values.awaited(list.element)),
    items: list.items?.map(Values.awaited),
  }
  return promiseOf(Values.make(shape, given.from), paid)
}

const arithmetic = (m: Machine, name: string, args: Args): Value => {
  const numbers = args.map(Values.numberOf)
  // `Math.min` bounds an infinite `remaining()`, and `Math.max` replaces a `total` that is null.
  const tamed = args.length < 2 ? undefined : name === "min" ? "remaining" : "total"
  const from =
    Values.union(args, Values.originsOf) &
    ~Values.union(m.facts.budgetReads, ({ key, mark }) => (key === tamed ? mark : 0n))
  if (numbers.includes(undefined)) return Values.unknown(from)
  return Values.constant([Math[name as "min"](...(numbers as Array<number>))], from)
}

/** Evaluates a call of a global, with or without `new`. */
export const callGlobal = (m: Machine, path: string, args: Args, node: AnyNode): Value => {
  const [first = Values.NOTHING] = args
  const note = (): unknown => m.facts.globals.push({ ...m.site(node), name: path, value: first, mark: 0n })
  switch (path.replace(/^console\..*/, "log")) {
    case "agent":
      return agent(m, args, node)
    case "parallel":
      return fanOut(m, "parallel", args, node)
    case "pipeline":
      return fanOut(m, "pipeline", args, node)
    case "phase":
      note()
      m.phase = Values.optionsOf(first).length === 1 ? Values.optionsOf(first)[0] : undefined
      return Values.NOTHING
    case "log":
      m.facts.sinks.push({ ...m.site(node), kind: "log", from: Values.union(args, Values.originsOf) })
      return Values.NOTHING
    case "convoke.finding":
      m.facts.sinks.push({ ...m.site(node), kind: "work", from: Values.union(args, Values.originsOf) })
      return Values.NOTHING
    case "convoke.conversation":
      return Values.make({ kind: "global", path: "conversation()" })
    case "conversation().send":
    case "workflow":
    case "convoke.exec":
    case "convoke.ask":
    case "convoke.merge": {
      note()
      m.facts.sinks.push({ ...m.site(node), kind: "work", from: Values.union(args, Values.originsOf) })
      const stage = m.frames.findLast(({ kind }) => kind === "stage" || kind === "try")
      if (stage?.fanOut && path === "workflow") stage.fanOut.throws = true
      return paidFor(m, Values.unknown(m.mark()))
    }
    case "budget.remaining":
      return readBudget(m, "remaining", REMAINING, node)
    case "budget.spent":
      return readBudget(m, "spent", SPENT, node)
    case "JSON.parse":
      note()
      return Values.unknown(Values.blur(first).from)
    case "JSON.stringify":
      return Values.make(
        { kind: "text", words: "" },
        first.shape.kind === "promise" ? embed(m, first, node) : Values.originsOf(first),
      )
    case "String":
      return first.shape.kind === "text"
        ? Values.make(first.shape, Values.originsOf(first))
        : Values.make({ kind: "text", words: "" }, embed(m, first, node))
    case "Boolean":
      return {
        ...Values.unknown(first.from | first.maybe),
        settles: [m.settledBy(first, false), m.settledBy(first, true)],
      }
    case "Array":
      return args.length === 1 ? range(m, first) : Values.unknown(Values.union(args, Values.originsOf))
    case "Array.from":
      return arrayFrom(m, args, node)
    case "Set":
      return Values.make(
        { kind: "list", element: args[0] && elementOf(m, first), unbounded: listOf(m, first).unbounded },
        first.from | m.whole(),
      )
    case "Map":
      return Values.make({ kind: "object", fields: new Map(), open: true, rest: Values.originsOf(first) })
    case "Promise.all":
      return promiseAll(m, first)
    case "Promise.resolve":
      return promiseOf(first, false)
    case "Object.freeze":
      return first
    case "Object.assign": {
      const from = Values.union(args, (arg) => Values.blur(arg).from)
      if (first.shape.kind === "object") {
        first.shape.fields.clear()
        Object.assign(first.shape, { open: true, rest: from })
      }
      m.write(m.outline.rootVariable(argumentOf(node, 0)), node, "assign", from)
      return Values.unknown(from)
    }
    case "Math.min":
    case "Math.max":
    case "Math.floor":
    case "Math.ceil":
    case "Math.round":
      return arithmetic(m, path.slice("Math.".length), args)
    default:
      return callUnknown(m, 0n, args, node)
  }
}
