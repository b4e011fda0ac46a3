/** A cache holds only the beginning of a prompt, so text that many prompts share belongs before what varies. */
import type { AnyNode } from "acorn"
import { tokensIn } from "../../models/Prices.ts"
import type { Call } from "../flow/Facts.ts"
import { argumentOf, contains, findIn, isFunction, methodOf, type Outline, receiverOf } from "../flow/Outline.ts"
import { originsOf, union } from "../flow/Value.ts"
import { quote, type Rule } from "./AuditRule.ts"

/** In characters. */
const LARGE = 4000
/** Constants may name each other without end. */
const MAX_PARTS = 500

/** The pieces that are joined into a text, in order: the length of each that is written out, and else its node. */
const partsOf = (outline: Outline, root: AnyNode): ReadonlyArray<number | AnyNode> => {
  const inside = (node: AnyNode): ReadonlyArray<AnyNode> | undefined => {
    if (node.type === "TemplateLiteral")
      return node.quasis.flatMap((text, at) => [text, ...node.expressions.slice(at, at + 1)])
    if (node.type === "BinaryExpression" && node.operator === "+") return [node.left, node.right]
    const list = methodOf(node) === "join" ? receiverOf(node)?.object : undefined
    if (list?.type === "ArrayExpression") return list.elements.filter((element) => element !== null)
    const { declaration, changes } = outline.variableOf(node) ?? {}
    const isConstant = !changes && declaration?.type === "VariableDeclarator" && declaration.id.type === "Identifier"
    return isConstant && declaration.init ? [declaration.init] : undefined
  }
  let opened = 0
  const flatten = (node: AnyNode): ReadonlyArray<number | AnyNode> => {
    if (node.type === "TemplateElement") return [node.value.raw.length]
    if (node.type === "Literal") return [String(node.value).length]
    return (opened++ < MAX_PARTS ? inside(node)?.flatMap(flatten) : undefined) ?? [node]
  }
  return flatten(root)
}

/** Whether a node reads a parameter, or a variable of a loop that the call is in. */
const varies = (outline: Outline, { frames }: Call, part: AnyNode): boolean =>
  findIn(part, ({ type }) => type === "Identifier").some((name) => {
    const { declaration } = outline.variableOf(name) ?? {}
    if (declaration === undefined || contains(part, declaration)) return false
    if (isFunction(declaration)) return outline.variableOf(name)?.id !== declaration.id
    return frames.some(({ repeat, node }) => repeat && contains(node, declaration))
  })

export const sharedTextLast: Rule = function* (subject) {
  const { facts, outline } = subject
  for (const call of facts.calls) {
    const items = union(call.frames, ({ repeat }) => repeat?.item ?? 0n)
    if (call.prompt === undefined || !(originsOf(call.prompt) & items)) continue
    const parts = partsOf(outline, argumentOf(call.at, 0))
    const first = parts.find((part): part is AnyNode => typeof part !== "number" && varies(outline, call, part))
    if (first === undefined) continue
    const after = parts.slice(parts.indexOf(first)).filter((part) => typeof part === "number")
    const length = after.reduce((sum, part) => sum + part, 0)
    if (length < LARGE) continue
    yield {
      rule: "shared-text-last",
      at: call.at,
      message: `About ${tokensIn(length)} tokens that these prompts share come after ${quote(subject, first)}, so no agent reads them from the cache.`,
      fix: "Put the shared text first, and what varies on a new line after it.",
    }
  }
}
