/** Expressions. */
import type { AnyNode } from "acorn"
import { closureOf, evaluateCall, skipNull } from "./FunctionCalls.ts"
import { concatenate, tuple } from "./Lists.ts"
import type { Machine } from "./Machine.ts"
import { bind, evaluateKey, globalValue, noteRead, readMember } from "./Members.ts"
import { binary, concatenateText, logical, negate } from "./Operators.ts"
import { childrenOf, findIn, isFunction, keyOf, methodOf, type NodeOf, receiverOf } from "./Outline.ts"
import * as Values from "./Value.ts"
import type { Field, ObjectShape, Value } from "./Value.ts"

/** Whether the code at hand certainly runs before the statements that follow the one that started it. */
const mustRunNow = (m: Machine, owner: AnyNode): boolean => {
  const isDirect = owner === m.scope.owner
  if (!isDirect && (owner !== m.outline.tree || (m.detached && !m.blocking))) return false
  return !m.frames.some(({ kind }) => kind === "branch" || kind === "try" || kind === "deferred")
}

const readVariable = (m: Machine, node: NodeOf<"Identifier">): Value => {
  const variable = m.outline.variableOf(node)
  if (variable === undefined) {
    m.facts.reached.add(node)
    return globalValue(m, node.name, node)
  }
  const scope = m.scopeOf(variable)
  const value = scope?.values.get(variable)
  if (value === undefined) {
    const { declaration } = variable
    if (isFunction(declaration) && declaration.id === variable.id) return closureOf(m, declaration, scope ?? m.scope)
    if (variable.lexical && mustRunNow(m, variable.owner)) m.facts.earlyReads.push(m.site(node))
    return Values.unknown()
  }
  const cell = m.cellOf(variable)
  const current = value.maybe & ~m.open ? { ...value, maybe: value.maybe & m.open } : value
  if (cell === undefined) return current
  // A later turn of a loop sees what is written further down.
  if (value.shape.kind === "list" && !variable.reassigned)
    Object.assign(value.shape, { items: undefined, width: undefined })
  if (value.shape.kind === "object" && !value.shape.answer) value.shape.open = true
  return Values.marked(Values.loosen(current), cell.mark)
}

/** Code that asks what kind of thing a value is may be right for kinds that the trace has ruled out. */
const forgetShape = (m: Machine, node: AnyNode): void => {
  const target = node.type === "ChainExpression" ? node.expression : node
  const variable = m.outline.rootVariable(target)
  const values = variable && m.scopeOf(variable)?.values
  const value = values?.get(variable!)
  if (value === undefined || value.shape.kind === "function") return
  const fields = value.shape.kind === "object" ? value.shape.fields : undefined
  const key = target.type === "MemberExpression" && target.object.type === "Identifier" ? keyOf(target) : undefined
  const field = key === undefined ? undefined : fields?.get(key)
  if (field) fields!.set(key!, { ...field, value: Values.blur(field.value) })
  else values!.set(variable!, Values.blur(value))
}

/** Forgets the constant strings that a test reads, since the test may exist to keep a wrong one out of its branch. */
export const forgetTested = (m: Machine, test: AnyNode): void => {
  for (const name of findIn(test, ({ type }) => type === "Identifier")) {
    const variable = m.outline.variableOf(name)
    const values = variable && m.scopeOf(variable)?.values
    const held = values?.get(variable!)
    if (Values.optionsOf(held).some((option) => typeof option === "string"))
      values!.set(variable!, Values.loosen(held!))
  }
}

/** Evaluates the condition of a branch. */
export const evaluateTest = (m: Machine, node: AnyNode): Value => {
  const value = m.evaluate(node)
  if (value.shape.kind !== "constant") forgetTested(m, node)
  return value.indexOf ? { ...negate(m, negate(m, value, node), node), indexOf: undefined } : value
}

const object = (m: Machine, node: NodeOf<"ObjectExpression">): Value => {
  const shape: ObjectShape = { kind: "object", fields: new Map<string, Field>(), open: false, rest: 0n }
  const { fields } = shape
  const addUnknown = (from: bigint): void => {
    for (const [key, field] of fields) fields.set(key, { ...field, value: Values.loosen(field.value) })
    Object.assign(shape, { open: true, rest: shape.rest | from })
  }
  for (const part of node.properties) {
    if (part.type === "Property") {
      const [key, computed] = evaluateKey(m, part)
      const value = m.settle(m.evaluate(part.value))
      if (key === undefined || part.kind !== "init") addUnknown(computed.from | Values.blur(value).from)
      else fields.set(key, { node: part, value })
      continue
    }
    const spread = m.evaluate(part.argument)
    if (spread.shape.kind === "constant") continue
    if (spread.shape.kind !== "object") {
      addUnknown(Values.blur(spread).from)
      continue
    }
    if (spread.shape.open || spread.shape.answer) addUnknown(spread.from | spread.shape.rest)
    for (const [key, field] of spread.shape.fields) {
      const value = Values.marked(spread.loose ? Values.loosen(field.value) : field.value, m.partOf(spread.from))
      const isCertain = !spread.blanks && !spread.shape.merged
      fields.set(key, {
        ...field,
        value: isCertain ? value : Values.join(fields.get(key)?.value ?? Values.NOTHING, value),
      })
    }
  }
  return Values.make(shape)
}

const array = (m: Machine, node: NodeOf<"ArrayExpression">): Value => {
  if (node.elements.every((part) => part?.type !== "SpreadElement")) {
    const list = tuple(node.elements.map((part) => (part ? m.settle(m.evaluate(part)) : Values.NOTHING)))
    return node.elements.length === 0 ? Values.marked(list, m.whole()) : list
  }
  const parts = node.elements.map((part) => {
    if (part?.type !== "SpreadElement") return tuple([part ? m.settle(m.evaluate(part)) : Values.NOTHING])
    const value = m.evaluate(part.argument)
    noteRead(m, { node: part, owner: part.argument, how: "iterate", key: undefined, value })
    return value
  })
  return parts.some(({ shape }) => shape.kind === "text")
    ? Values.unknown(Values.union(parts, Values.originsOf))
    : concatenate(m, parts)
}

const optionalChain = (m: Machine, node: NodeOf<"ChainExpression">): Value => {
  const { open, skipped: outer } = m
  m.skipped = 0n
  const value = m.evaluate(node.expression)
  const { skipped } = m
  Object.assign(m, { skipped: outer, open: m.open | (open & skipped) })
  if (!skipped) return value
  const settles = [m.settledBy(value, false) & ~skipped, m.settledBy(value, true) | skipped] as const
  return { ...Values.marked(Values.loosen(value), skipped), blanks: [], settles }
}

const unary = (m: Machine, node: NodeOf<"UnaryExpression">): Value => {
  if (node.operator === "delete") bind(m, node.argument, Values.unknown(), "assign")
  const value = m.evaluate(node.argument)
  if (node.operator === "!") return negate(m, value, node)
  if (node.operator === "void") return Values.NOTHING
  if (node.operator === "typeof") forgetShape(m, node.argument)
  const number = Values.numberOf(value)
  return node.operator === "-" && number !== undefined
    ? Values.constant([-number])
    : Values.unknown(value.from | value.maybe)
}

/** A value that is not a string, say, may still be missing. */
const asTypeTest = (m: Machine, { left, operator, right }: NodeOf<"BinaryExpression">, value: Value): Value => {
  const isTypeOf = left.type === "UnaryExpression" && left.operator === "typeof"
  if (!isTypeOf || right.type !== "Literal" || right.value === "undefined") return value
  const doubts = value.from & m.doubts
  return { ...value, settles: operator.startsWith("!") ? [doubts, 0n] : [0n, doubts] }
}

const assignment = (m: Machine, node: NodeOf<"AssignmentExpression">): Value => {
  const { left, right, operator } = node
  if (/^(?:\|\||&&|\?\?)=$/.test(operator)) {
    const assign = (): Value => assignment(m, { ...node, operator: "=" })
    return logical(m, node, operator.slice(0, 2), m.evaluate(left), assign)
  }
  const given = m.evaluate(right)
  const value = operator === "=" ? given : binary(m, node, operator.slice(0, -1), m.evaluate(left), given)
  const variable = m.outline.variableOf(left)
  const isOwn = (part: AnyNode | null | undefined): boolean => !!variable && m.outline.variableOf(part) === variable
  const grows =
    right.type === "ArrayExpression"
      ? right.elements.some((part) => part?.type === "SpreadElement" && isOwn(part.argument))
      : methodOf(right) === "concat" && isOwn(receiverOf(right)?.object)
  const isStep = operator !== "=" && Values.numberOf(given) !== undefined
  bind(m, left, value, isStep ? "step" : grows ? "add" : "assign", right)
  return value
}

/** Evaluates an expression. */
export const evaluate = (m: Machine, node: AnyNode): Value => {
  switch (node.type) {
    case "Literal":
      if (node.regex !== undefined || node.bigint !== undefined) return Values.unknown()
      return node.value === null
        ? { ...Values.constant([null]), blanks: [node] }
        : Values.constant([node.value as string])
    case "Identifier":
      return readVariable(m, node)
    case "TemplateLiteral": {
      const parts = node.quasis.flatMap((quasi, index): Array<readonly [Value, AnyNode]> => {
        const part = node.expressions[index]
        const text = [Values.constant([quasi.value.cooked]), quasi] as const
        return part ? [text, [m.evaluate(part), part]] : [text]
      })
      return concatenateText(m, parts)
    }
    case "ObjectExpression":
      return object(m, node)
    case "ArrayExpression":
      return array(m, node)
    case "ArrowFunctionExpression":
    case "FunctionExpression":
      return closureOf(m, node)
    case "MemberExpression":
      return readMember(m, node, skipNull(m, node, m.evaluate(node.object)))
    case "ChainExpression":
      return optionalChain(m, node)
    case "CallExpression":
    case "NewExpression": {
      const value = evaluateCall(m, node)
      if (methodOf(node) === "isArray" && node.arguments[0]) forgetShape(m, node.arguments[0])
      return value
    }
    case "AwaitExpression": {
      const { blocking } = m
      m.blocking ||= m.running.length === 0
      const value = Values.awaited(m.evaluate(node.argument))
      Object.assign(m, { blocking, detached: m.running.length > 0 })
      return value
    }
    case "UnaryExpression":
      return unary(m, node)
    case "UpdateExpression": {
      const value = Values.unknown(m.evaluate(node.argument).from)
      bind(m, node.argument, value, "step")
      return value
    }
    case "BinaryExpression": {
      const value = binary(m, node, node.operator, m.evaluate(node.left), m.evaluate(node.right))
      if (node.operator === "instanceof") forgetShape(m, node.left)
      return asTypeTest(m, node, value)
    }
    case "LogicalExpression": {
      const left = node.operator === "&&" ? evaluateTest(m, node.left) : m.evaluate(node.left)
      return logical(m, node, node.operator, left, () => m.evaluate(node.right))
    }
    case "ConditionalExpression": {
      const test = evaluateTest(m, node.test)
      const arm = (part: AnyNode) => (): Value => m.settle(m.evaluate(part))
      const value = Values.joinAll(m.fork(node, test, [arm(node.consequent), arm(node.alternate)]))!
      return Values.marked(value, test.from | test.maybe)
    }
    case "AssignmentExpression":
      return assignment(m, node)
    case "SequenceExpression":
      return node.expressions.map((part) => m.evaluate(part)).at(-1)!
    case "ClassExpression":
      return Values.unknown()
    case "YieldExpression":
      for (const { loop } of m.frames) loop?.exits.push(0n)
      return Values.unknown(node.argument ? Values.originsOf(m.evaluate(node.argument)) : 0n)
    case "TaggedTemplateExpression":
      return Values.unknown(Values.union(node.quasi.expressions, (part) => Values.originsOf(m.evaluate(part))))
    default:
      return Values.unknown(Values.union(childrenOf(node), (part) => Values.originsOf(m.evaluate(part))))
  }
}
