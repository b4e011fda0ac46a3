/** Operators: constants are folded, and tests say which doubts they settle. */
import type { AnyNode } from "acorn"
import { searchText } from "./FunctionCalls.ts"
import type { Machine } from "./Machine.ts"
import { embed } from "./Members.ts"
import * as Values from "./Value.ts"
import type { Marks, Value } from "./Value.ts"

const ARITHMETIC: Readonly<Record<string, (a: number, b: number) => number>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "**": (a, b) => a ** b,
}
const MAX_FOLDED = 8

/** Records a test of lengths. A test for emptiness tells nobody how long a list is. */
const compareLengths = (m: Machine, node: AnyNode, from: Marks, ofEmptiness: boolean): Marks => {
  const lengths = from & (m.facts.wholes << 1n)
  if (lengths) m.facts.comparisons.push({ ...m.site(node), value: Values.unknown(from), mark: lengths })
  return ofEmptiness ? from & ~lengths : from
}

/** `!value`. */
export const negate = (m: Machine, value: Value, node: AnyNode): Value => {
  const from = value.indexOf ? compareLengths(m, node, value.from, true) : value.from | value.maybe
  const options = Values.optionsOf(value).map((option) => !option)
  const settles = [m.settledBy(value, true), m.settledBy(value, false)] as const
  return { ...(options.length > 0 ? Values.constant(options, from) : Values.unknown(from)), settles }
}

/** Joins values into a string. */
export const concatenateText = (m: Machine, parts: ReadonlyArray<readonly [Value, AnyNode]>): Value => {
  const from = Values.union(parts, ([value, node]) => embed(m, value, node))
  let texts = [""]
  for (const [value] of parts) {
    texts = texts.flatMap((text) => Values.optionsOf(value).map((option) => text + String(option)))
    if (texts.length > MAX_FOLDED || texts.some(({ length }) => length > Values.MAX_WORDS)) texts = []
  }
  if (texts.length > 0) return Values.constant(texts, from)
  const words = parts.map(([value]) => Values.wordsOf(value) || "…").join("")
  return Values.make({ kind: "text", words: words.slice(0, Values.MAX_WORDS) }, from)
}

const equality = (m: Machine, node: AnyNode, operator: string, left: Value, right: Value, from: Marks): Value => {
  const [a, b] = [Values.optionsOf(left), Values.optionsOf(right)]
  const isLoose = operator.length === 2
  let result: Value
  if (a.length === 1 && b.length === 1 && (!isLoose || Values.isNullish(left) || Values.isNullish(right))) {
    result = Values.constant([a[0] === b[0] || (isLoose && Values.isNullish(left) && Values.isNullish(right))], from)
  } else if (Values.isNullish(left) || Values.isNullish(right)) {
    const other = Values.isNullish(left) ? right : left
    const settles = [m.settledBy(other, true), m.settledBy(other, false)] as const
    result = { ...Values.unknown(other.from | other.maybe), settles }
  } else {
    const isPattern = [...a, ...b].some((option) => typeof option === "string" && option.trim() !== "")
    result = Values.unknown(from | (isPattern ? searchText(m, a.length > 0 ? right : left, node).from : 0n))
  }
  return operator.startsWith("!") ? negate(m, result, node) : result
}

/** A binary operator. */
export const binary = (m: Machine, node: AnyNode, operator: string, left: Value, right: Value): Value => {
  if (operator === "+" && (Values.isText(left) || Values.isText(right))) {
    const sides = "left" in node ? ([node.left, node.right] as Array<AnyNode>) : []
    return concatenateText(
      m,
      [left, right].map((value, side) => [value, sides[side] ?? node]),
    )
  }
  const from = Values.originsOf(left) | Values.originsOf(right)
  const [a, b] = [Values.numberOf(left), Values.numberOf(right)]
  if (!/^(?:[<>]=?|[!=]==?)$/.test(operator)) {
    const folded = a !== undefined && b !== undefined ? ARITHMETIC[operator]?.(a, b) : undefined
    return folded === undefined ? Values.unknown(from) : Values.constant([folded], from)
  }
  const isCounted = !!(left.indexOf ?? right.indexOf) || !(Values.isText(left) || Values.isText(right))
  const tested = isCounted ? compareLengths(m, node, from, (a ?? b) === 0 || (operator === "<" && b === 1)) : from
  // A comparison with the budget is a test, and no longer a size.
  const compared = tested & ~Values.union(m.facts.budgetReads, ({ key, mark }) => (key === "spent" ? 0n : mark))
  return /^[<>]/.test(operator) ? Values.unknown(compared) : equality(m, node, operator, left, right, compared)
}

/** `&&`, `||` and `??`, given the left side and the means to evaluate the right. */
export const logical = (
  m: Machine,
  node: AnyNode,
  operator: string,
  left: Value,
  evaluateRight: () => Value,
): Value => {
  const options = Values.optionsOf(left)
  const isPresent = options.map((option) => option !== null && option !== undefined)
  const test = operator === "??" && options.length > 0 ? Values.constant(isPresent, left.from) : left
  let [right, keepsLeft] = [undefined as Value | undefined, false]
  const takeRight = (): void => void (right = m.settle(evaluateRight()))
  const takeLeft = (): void => void (keepsLeft = true)
  m.fork(node, test, operator === "&&" ? [takeRight, takeLeft] : [takeLeft, takeRight])
  if (right === undefined) return left
  if (!keepsLeft) return Values.marked(right, left.from)

  const [leftFalsy, leftTruthy] = [m.settledBy(left, false), m.settledBy(left, true)]
  const [rightFalsy, rightTruthy] = [m.settledBy(right, false), m.settledBy(right, true)]
  const from = left.from | left.maybe
  if (operator === "&&") {
    const settles = [leftFalsy & (leftTruthy | rightFalsy), leftTruthy | rightTruthy] as const
    return { ...Values.marked(Values.join(Values.NOTHING, right), from), settles }
  }
  const kept = options.filter((option, index) => (operator === "??" ? isPresent[index] : option))
  const present = options.length > 0 ? Values.constant(kept, from) : { ...left, from, maybe: 0n, blanks: undefined }
  const value = Values.join(present, right)
  // A fallback stands in for a missing budget, and for an answer whose failure the script has thought of.
  const totals = Values.union(m.facts.budgetReads, ({ key, mark }) => (key === "total" ? mark : 0n))
  const settles = [leftFalsy | rightFalsy, leftTruthy & (leftFalsy | rightTruthy)] as const
  return { ...value, from: value.from & ~totals, settles: operator === "||" ? settles : undefined }
}
