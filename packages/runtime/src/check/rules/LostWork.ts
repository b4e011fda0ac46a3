/** Lost work that passes for a result. */
import type { AnyNode } from "acorn"
import { type Facts, type FanOut, type Filter, type Sink, stagesOf } from "../flow/Facts.ts"
import { findIn, isFunction, methodOf, type Outline, receiverOf } from "../flow/Outline.ts"
import { type Marks, orderOf, originsOf, type Shape, union } from "../flow/Value.ts"
import { quote, type Rule, type Subject, textOf } from "./AuditRule.ts"

const MAX_VOTERS = 9

const filtersOf = (facts: Facts, { mark }: FanOut): ReadonlyArray<Filter> =>
  facts.filters.filter(({ value: { shape } }) => shape.kind === "list" && shape.results === mark)

/** Whether a fan-out asks a few agents about one thing. */
const isVote = (facts: Facts, fanOut: FanOut, tally: Filter): boolean => {
  const { list, frames } = fanOut
  const isFew = (list.width ?? Infinity) <= MAX_VOTERS && !facts.calls.some(({ mark }) => mark & fanOut.args[0]!.from)
  const isThreshold = facts.comparisons.some(({ mark, value }) => mark & (tally.mark << 1n) & value.from)
  return !!list.counted || (isFew && (isThreshold || frames.some(({ repeat }) => repeat) || list.items !== undefined))
}

/** The filters that count a fan-out's answers by what they say. */
const talliesOf = (facts: Facts, fanOut: FanOut): ReadonlyArray<Filter> => {
  const verdicts = union(fanOut.calls, (call) => (stagesOf(call).at(-1)?.fanOut === fanOut ? call.verdict : 0n))
  return filtersOf(facts, fanOut).filter((filter) => filter.test & verdicts && isVote(facts, fanOut, filter))
}

const decisionsOn = (facts: Facts, tallies: ReadonlyArray<Filter>): ReadonlySet<AnyNode> => {
  const counts = union(tallies, ({ mark }) => mark << 1n)
  return new Set((counts ? facts.comparisons : []).flatMap(({ mark, node }) => (mark & counts ? [node] : [])))
}

const voteWithoutQuorum: Rule = function* ({ facts }) {
  for (const fanOut of facts.fanOuts.filter(({ hole }) => hole)) {
    const filters = filtersOf(facts, fanOut)
    const [decision, ...others] = decisionsOn(facts, talliesOf(facts, fanOut))
    if (!decision || others.length > 0) continue
    const countsArrivals =
      facts.comparisons.some(({ value }) => value.from & fanOut.hole) ||
      facts.sinks.some(({ guard }) => guard & fanOut.hole)
    // `every(v => v?.ok)` takes a missing vote for a no, which is a quorum of all.
    const needsAll = filters.some(({ node, drops }) => node === decision && drops && methodOf(node) === "every")
    if (countsArrivals || needsAll || !filters.some(({ drops }) => drops)) continue
    yield {
      rule: "vote-without-quorum",
      at: decision,
      message: "This decides yes or no however many votes arrived, even if every voter failed.",
      fix: "With too few votes, mark it unverified.",
    }
  }
}

/** The `n` of `{ length: n }` or `Array(n)`. */
const sizeIn = (node: AnyNode): AnyNode | undefined => {
  if (node.type === "Property")
    return node.key.type === "Identifier" && node.key.name === "length" ? node.value : undefined
  const isCall = node.type === "CallExpression" || node.type === "NewExpression"
  return isCall && node.callee.type === "Identifier" && node.callee.name === "Array" ? node.arguments[0] : undefined
}

/** Whether the script logs or returns something that it also makes the size of a list. */
const tellsSize = (subject: Subject): boolean => {
  const sizes = new Set(findIn(subject.tree, (node) => !!sizeIn(node)).map((node) => textOf(subject, sizeIn(node)!)))
  const isSize = (node: AnyNode): boolean => node.type !== "Literal" && sizes.has(textOf(subject, node))
  return subject.facts.sinks.some(({ kind, node }) => kind !== "prompt" && findIn(node, isSize).length > 0)
}

/** Whether the script may say how many items a fan-out had. A test for emptiness does not. */
const mayTellTotal = (subject: Subject, { list }: FanOut): boolean => {
  const { facts, outline } = subject
  const items = orderOf(list)
  const isTest = (parent: AnyNode | undefined): boolean =>
    parent?.type === "BinaryExpression"
      ? parent.right.type === "Literal" && parent.right.value === 0
      : parent?.type === "UnaryExpression" || parent?.type === "IfStatement"
  // Each read of `args.files` has a shape of its own.
  const fits = (shape: Shape): boolean => shape.kind === "global" || orderOf(shape) === items
  return (
    (!!list.counted && tellsSize(subject)) ||
    facts.lengths.some(({ node, shape }) => fits(shape) && !isTest(outline.parentOf(node)))
  )
}

/** Whether a `log` says only how many survived a filter. Without the total, that reads the same whatever was lost. */
const onlyCountsSurvivors = (subject: Subject, { kind, from, node }: Sink, drop: Filter): boolean => {
  const count = drop.mark << 1n
  // Marks are numbered in order, so a higher one belongs to a value that was made from the survivors, or after them.
  const saysMore = from >= count << 1n || from & subject.facts.wholes
  return kind === "log" && !!(from & count) && !saysMore && !/\d/.test(textOf(subject, node))
}

const failuresHidden: Rule = function* (subject) {
  const { facts, isComplete } = subject
  if (!isComplete) return
  const into = (kinds: RegExp, sinks: ReadonlyArray<Sink>): Marks =>
    facts.expand(union(sinks, ({ kind, from, guard }) => (kinds.test(kind) ? from | guard : 0n)))
  const kept = into(/return|prompt/, facts.sinks)
  const counted = union(facts.cells, ({ writes }) => union(writes, ({ guard }) => guard))
  for (const fanOut of facts.fanOuts.filter(({ hole, results }) => hole && results.some(({ maybe }) => maybe))) {
    const drop = facts.filters.find(({ drops }) => drops & fanOut.hole)
    if (!drop) continue
    const decisions = decisionsOn(facts, talliesOf(facts, fanOut))
    if (decisions.size === 0 && !(kept & fanOut.mark)) continue
    const { calls } = fanOut
    const [answers, doubts] = [union(calls, ({ mark }) => mark), union(calls, ({ doubt }) => doubt)]
    const sinks = mayTellTotal(subject, fanOut)
      ? facts.sinks
      : facts.sinks.filter((sink) => !onlyCountsSurvivors(subject, sink, drop))
    // A vote that logs no count is left to `vote-without-quorum`.
    if (decisions.size > 0 && (sinks.length === facts.sinks.length || decisions.size > 1)) continue
    // A majority of the votes that are left depends on how many they are, and still does not tell of the rest.
    const [anywhere, said] = [into(decisions.size > 0 ? /log|throw/ : /./, sinks), into(/log|throw/, sinks)]
    const isOwnTest = facts.filters.some(({ drops, test }) => test & fanOut.hole && !(drops & fanOut.hole))
    if (isOwnTest || anywhere & fanOut.hole || said & (fanOut.mark | answers | doubts) || counted & doubts) continue
    if (facts.comparisons.some(({ node, value }) => value.from & fanOut.hole && !decisions.has(node))) continue
    return yield {
      rule: "failures-hidden",
      at: receiverOf(drop.node)?.property ?? drop.node,
      message: "Failed items are dropped here and nothing counts them, so lost work looks like a clean result.",
      fix: "Return and `log` how many items failed.",
    }
  }
}

const shiftedIndex: Rule = function* (subject) {
  for (const { node } of subject.facts.shiftedIndices) {
    const message = `The index in ${quote(subject, node)} is of a filtered list, so it no longer fits the original items.`
    yield { rule: "filter-shifts-index", at: node, message, fix: "Attach the item to its result before filtering." }
  }
}

/** Whether a condition asks if a name is null. */
const isNullTest = (test: AnyNode): boolean => {
  if (test.type === "UnaryExpression") return test.operator === "!" && isNullTest(test.argument)
  if (test.type === "LogicalExpression") return isNullTest(test.left) || isNullTest(test.right)
  if (test.type !== "BinaryExpression") return test.type === "Identifier" || test.type === "ChainExpression"
  return test.left.type === "Identifier" && test.right.type === "Literal" && test.right.value === null
}

/** Whether a `null` stands for a failure that came before it. */
const passesOnFailure = (outline: Outline, blank: AnyNode): boolean => {
  const cause = outline.above(blank, ({ type }) =>
    /^(?:IfStatement|Conditional|Logical|CatchClause)|Function/.test(type),
  )
  if (cause?.type === "IfStatement" || cause?.type === "ConditionalExpression") return isNullTest(cause.test)
  if (!isFunction(cause)) return true
  return methodOf(outline.parentOf(cause)) === "catch"
}

/** Whether a stage works from its item, and either ignores the previous value or has a plan for `null`. */
const carriesOn = (outline: Outline, stage: AnyNode): boolean => {
  if (!isFunction(stage) || !stage.params[1]) return false
  const [previous, item] = stage.params.map((param) => outline.variableOf(param))
  if (item?.reads.length === 0 || previous === undefined) return false
  const plansForNull = (read: AnyNode): boolean => {
    const branch = outline.above(read, ({ type }) => !/^(?:Unary|Binary)Expression$/.test(type))
    if (branch?.type === "LogicalExpression") return branch.operator !== "&&" && branch.left === read
    if (branch?.type !== "IfStatement" && branch?.type !== "ConditionalExpression") return false
    const { test } = branch
    const passesItOn = (node: AnyNode): boolean =>
      node.type === "Literal" && node.value === null && node.start > test.end
    return read.end <= test.end && isNullTest(test) && findIn(branch, passesItOn).length === 0
  }
  return previous.reads.length === 0 || previous.reads.some(plansForNull)
}

const stageNullSkips: Rule = function* ({ facts, outline }) {
  for (const { args, results } of facts.fanOuts.filter(({ kind }) => kind === "pipeline")) {
    for (const [index, { blanks = [] }] of results.slice(0, -1).entries()) {
      const blank = blanks.find(
        (node) => outline.parentOf(node)?.type !== "VariableDeclarator" && !passesOnFailure(outline, node),
      )
      const next = args[index + 2]!.shape
      if (!blank || next.kind !== "function" || !next.closures.some(({ node }) => carriesOn(outline, node))) continue
      const message = `This \`null\` ends its item, so stage ${index + 2}, which works from the item, never runs for it.`
      yield { rule: "stage-null-skips", at: blank, message, fix: "Return a marker object to go on." }
    }
  }
}

const retryOnlyOnThrow: Rule = function* ({ facts }) {
  const doubts = union(facts.calls, ({ doubt }) => doubt)
  for (const { node, frames, value } of facts.returnsInTry) {
    const around = frames.findLast(({ kind }) => kind === "loop" || kind === "function")
    if (!around?.loop || !(value.maybe & doubts)) continue
    const message = "This retries only when the call throws, and a failed agent gives `null` without throwing."
    yield { rule: "retry-only-on-throw", at: node, message, fix: "Retry on `null` too." }
  }
}

const silentCap: Rule = function* (subject) {
  const { facts, isComplete } = subject
  if (!isComplete || facts.cuts.length === 0) return
  const answers = union(facts.calls, ({ mark }) => mark)
  const told = facts.expand(union(facts.sinks, ({ from, guard }) => from | guard))
  const used = facts.expand(union(facts.sinks, ({ kind, from }) => (kind === "log" || kind === "throw" ? 0n : from)))
  for (const { node, value, mark } of facts.cuts) {
    const wholes = value.from & facts.wholes
    const isFromAgents = facts.expand(originsOf(value)) & answers
    if (!isFromAgents || !wholes || !(mark & used) || told & (wholes | (wholes << 1n))) continue
    const list = receiverOf(node)
    yield {
      rule: "silent-cap",
      at: list?.property ?? node,
      message: `${quote(subject, list?.object ?? node)} is cut short and nothing says so, so the result reads as complete.`,
      fix: "`log` how many were dropped.",
    }
  }
}

/** The rules on lost work. */
export const failureRules: ReadonlyArray<Rule> = [
  voteWithoutQuorum,
  failuresHidden,
  shiftedIndex,
  stageNullSkips,
  retryOnlyOnThrow,
  silentCap,
]
