/** The shape and cost of fan-outs. */
import type { AnyNode } from "acorn"
import { lineOf } from "../../frontends/script/syntax/Tree.ts"
import { TIERS } from "../../models/ModelNames.ts"
import { namesOf, optionNode, optionOf } from "../flow/AgentShapes.ts"
import {
  type Call,
  type Facts,
  type FanOut,
  inPrompts,
  isInside,
  REMAINING,
  SPENT,
  stagesOf,
  TOTAL,
} from "../flow/Facts.ts"
import { argumentOf, findIn, isFunction, methodOf, type Outline } from "../flow/Outline.ts"
import { type Marks, numberOf, originsOf, union } from "../flow/Value.ts"
import { quote, type Rule } from "./AuditRule.ts"
import { asksForEdits, cannotEdit, mayWrite, promptOf, typeOf } from "./Prompts.ts"
import { sharedTextLast } from "./SharedText.ts"

const WIDE = 10
const HANDS_BACK_EDITS = /\b(?:branch|commit|diff|patch|sha|push|pull request|PR)(?:e?s)?\b/i
const NEEDS_OWN_TREE = /\b(?:build|test|run|install|compile|checkout|check out|branch|bisect)/i

/** The first fan-out with agents inside a stage that runs for each item. */
const nestedIn = (facts: Facts, outer: FanOut): FanOut | undefined =>
  facts.fanOuts.find(
    (inner) => stagesOf(inner).some(({ fanOut, repeat }) => fanOut === outer && repeat) && inner.calls.length > 0,
  )

const promptOrigins = ({ prompt }: Call): Marks => (prompt ? originsOf(prompt) : 0n)

/** Whether a callback of `map` or `filter` needs nothing but its own element. */
const isPerElement = (outline: Outline, call: AnyNode): boolean => {
  const given = argumentOf(call, 0)
  const declaration = outline.variableOf(given)?.declaration
  const callback = declaration?.type === "VariableDeclarator" ? declaration.init : (declaration ?? given)
  if (!isFunction(callback)) return methodOf(call) === "flat" || outline.pathOf(given) === "Boolean"
  const shared = findIn(
    callback,
    (node) => !!outline.variableOf(node)?.changes && outline.variableOf(node)!.id!.start < callback.start,
  )
  return shared.length === 0 && callback.params.length <= (methodOf(call) === "filter" ? 1 : 2)
}

/** The call whose first argument an expression becomes, if it only changes element by element on its way there. */
const feeds = (outline: Outline, node: AnyNode): AnyNode | undefined => {
  const parent = outline.parentOf(node)
  if (parent?.type === "AwaitExpression") return feeds(outline, parent)
  if (parent?.type === "CallExpression") return parent.arguments[0] === node ? parent : undefined
  if (parent?.type === "VariableDeclarator") {
    const variable = outline.variableOf(parent.id)
    return variable?.reads.length === 1 && !variable.changes ? feeds(outline, variable.reads[0]!) : undefined
  }
  const call = parent?.type === "MemberExpression" && parent.object === node ? outline.parentOf(parent) : undefined
  return call && /^(?:map|flat|flatMap|filter)$/.test(methodOf(call) ?? "") && isPerElement(outline, call)
    ? feeds(outline, call)
    : undefined
}

const needlessBarrier: Rule = function* (subject) {
  const { facts, outline } = subject
  for (const first of facts.fanOuts.filter(({ kind }) => kind === "parallel")) {
    const fed = feeds(outline, first.node)
    const second = facts.fanOuts.find(({ node, frames }) => node === fed && frames.at(-1) === first.frames.at(-1))
    if (second === undefined) continue
    const [before, after] = [first.calls, second.calls]
    const isBetween = ({ order }: Pick<Call, "order">): boolean =>
      order > (before.at(-1)?.order ?? 0) && order < second.order
    const hasStepBetween =
      facts.calls.some(isBetween) || facts.globals.some((it) => it.name !== "phase" && isBetween(it))
    const sharesTree = [...before, ...after].some(
      (call) => mayWrite(subject, call) && namesOf(call, "isolation").length === 0,
    )
    const sharesState = facts.cells.some(
      (cell) => !isInside(cell, first) && cell.writes.some((write) => isInside(write, first)),
    )
    if (before.length === 0 || after.length === 0 || hasStepBetween || sharesTree || sharesState) continue
    yield {
      rule: "needless-barrier",
      at: first.node,
      message: `The fan-out on line ${lineOf(second.node)} waits for all of these, though each item needs only its own result.`,
      fix: "Make one `pipeline`, with the transform in a stage.",
    }
  }
}

const unboundedFanOut: Rule = function* ({ facts }) {
  for (const outer of facts.fanOuts.filter(({ list }) => list.unbounded)) {
    const inner = nestedIn(facts, outer)
    const lengths = (outer.args[0]!.from & facts.wholes) << 1n
    const paths = union(outer.calls, ({ path }) => path)
    if (inner === undefined || facts.expand(paths) & (TOTAL | REMAINING | SPENT | lengths)) continue
    const call = facts.calls.find(({ mark, schema }) => schema && mark & originsOf(outer.args[0]!))
    const name = /"(\w+)":\{"type":"array"/.exec(JSON.stringify(call?.schema) ?? "")?.[1] ?? "items"
    yield {
      rule: "fanout-unbounded",
      at: outer.node,
      message: `An agent decides how long this list is, and each item fans out again: ${name} × ${inner.list.width ?? "more"}.`,
      fix: "Cap the list with `maxItems` or `slice`, and `log` what was left out.",
    }
  }
}

const fleetInherits: Rule = function* ({ facts, isComplete }) {
  const inherits = (call: Call): boolean =>
    ["model", "effort", "agentType"].every((key) => optionOf(call, key) === "absent")
  if (!isComplete || !facts.calls.every(inherits)) return
  const fleet = facts.fanOuts.find((it) => nestedIn(facts, it) || ((it.list.width ?? 0) >= WIDE && it.calls.length > 0))
  if (fleet === undefined) return
  yield {
    rule: "fleet-inherits",
    at: fleet.node,
    message: "No call names a model, an effort or an agent type, so this whole fleet runs on the run's default.",
    fix: "Give the high-volume role a cheaper `model` or a lower `effort`.",
  }
}

const weakTail: Rule = function* ({ facts }) {
  const tiersOf = (call: Call): Array<number> =>
    namesOf(call, "model").map((model) => TIERS.findIndex((tier) => model.includes(tier)))
  for (const call of facts.calls.filter((it) =>
    it.frames.every(({ kind, repeat }) => kind !== "stage" && !repeat?.over),
  )) {
    const tiers = tiersOf(call)
    if (tiers.length === 0 || tiers.includes(-1)) continue
    const given = promptOrigins(call)
    const lists = facts.fanOuts.filter(({ mark }) => mark & given && given & facts.wholes)
    const makers = facts.calls.filter((maker) => maker.mark & given && lists.some((list) => isInside(maker, list)))
    const best = Math.max(...makers.map((maker) => (tiersOf(maker).length > 0 ? Math.min(...tiersOf(maker)) : -1)))
    if (Math.max(...tiers) >= best) continue
    yield {
      rule: "tail-underpowered",
      at: optionNode(call, "model"),
      message: `This step gets all that ${TIERS[best]} agents found, and runs on ${TIERS[Math.max(...tiers)]}.`,
      fix: "Give the final step the strongest model; it also needs the room.",
    }
  }
}

const identicalVoters: Rule = function* ({ facts }) {
  const inputsOf = (call: Call): Marks =>
    promptOrigins(call) | call.guard | (call.options ? originsOf(call.options) : 0n)
  for (const fanOut of facts.fanOuts) {
    const { calls } = fanOut
    const repeats = calls.map((call) => stagesOf(call).find((stage) => stage.fanOut === fanOut)!.repeat)
    const over = repeats[0]?.over?.shape
    if (over === undefined || repeats.some((it) => !it?.item) || (fanOut.list.width ?? 2) < 2) continue
    if (union(calls, inputsOf) & repeats[0]!.item) continue
    const changing = union(facts.cells, ({ mark, writes }) =>
      writes.some((write) => isInside(write, fanOut)) ? mark : 0n,
    )
    const varies = changing | union(repeats, (it) => it!.item)
    if (facts.globals.some((it) => it.name !== "phase" && isInside(it, fanOut))) continue
    if ((over.kind === "list" && over.counted) || facts.expand(union(calls, inputsOf)) & varies) continue
    const isCount = over.kind === "list" && over.items?.every((item) => numberOf(item) !== undefined)
    yield {
      rule: "identical-voters",
      at: calls[0]!.at,
      severity: isCount ? "minor" : "major",
      message: "This call uses neither its item nor its index, so every agent gets the same job.",
      fix: "Put the item, or a different angle, in each prompt.",
    }
  }
}

const orderDependent: Rule = function* (subject) {
  const { facts } = subject
  const fix = "De-duplicate after a barrier if runs must agree."
  for (const cell of facts.cells) {
    for (const write of cell.writes) {
      const fanOut = stagesOf(write).find((stage) => stage.repeat && !isInside(cell, stage.fanOut!))?.fanOut
      if (fanOut === undefined) continue
      // A slot for each item is shared only if items look for one another's.
      const isSearched = facts.lookups.some((it) => isInside(it, fanOut) && it.value.from & cell.mark)
      const isLeftOut = write.how === "slot" && !isSearched
      const inner = union(facts.fanOuts, (it) => (isInside(it, fanOut) ? (it.args[0]?.from ?? 0n) : 0n))
      const inputs = inner | union(fanOut.calls, (call) => promptOrigins(call) | (call.path & ~fanOut.path))
      if (
        isLeftOut ||
        !(facts.expand(inputs, (it) => isInside(it, fanOut)) & cell.mark) ||
        (fanOut.args[0]?.from ?? 0n) & cell.mark
      )
        continue
      const message = `Items share \`${cell.variable.name}\`, so what each is asked depends on which finished first.`
      yield { rule: "order-dependent", at: write.node, cause: cell.variable, message, fix }
    }
  }
  for (const { node } of facts.budgetReads.filter(({ key, mark }) => key === "spent" && mark & inPrompts(facts))) {
    const message = `${quote(subject, node)} reaches a prompt, so no two fresh runs ask the same thing.`
    yield { rule: "order-dependent", at: node, message, fix: "Keep it out of the prompt if runs must agree." }
  }
}

const worktrees: Rule = function* (subject) {
  const { facts, isComplete } = subject
  const isIsolated = (call: Call): boolean => namesOf(call, "isolation").includes("worktree")
  for (const call of facts.calls.filter(isIsolated)) {
    const at = optionNode(call, "isolation")
    const type = typeOf(subject, call)
    const hasShell = !type?.readOnly && (type?.tools?.some((tool) => tool.startsWith("Bash")) ?? true)
    if (cannotEdit(type) && !(hasShell && NEEDS_OWN_TREE.test(`${promptOf(call)} ${type?.instructions}`))) {
      const message = `The agent type ${JSON.stringify(type?.name)} only reads, so a worktree only costs time and disk.`
      yield { rule: "worktree-needless", at, message, fix: "Remove `isolation`." }
    }
    const isFollowed =
      facts.calls.some((later) => later.order > call.order && !isIsolated(later)) ||
      facts.globals.some(({ name, order }) => order > call.order && /^(?:workflow|convoke\.(?:merge|exec))$/.test(name))
    const handsBack = HANDS_BACK_EDITS.test(
      `${promptOf(call).slice(1)} ${JSON.stringify(call.schema)?.replaceAll(/(?=[A-Z][a-z])|_/g, " ")}`,
    )
    if (!isComplete || isFollowed || handsBack || !asksForEdits(subject, call)) continue
    yield {
      rule: "worktree-stranded",
      at,
      message: "This agent edits a worktree of its own, and nothing brings its edits back.",
      fix: "Merge in one step afterwards with `convoke.merge`, then verify in another.",
    }
  }
}

/** The rules on fan-outs. */
export const fanOutRules: ReadonlyArray<Rule> = [
  needlessBarrier,
  unboundedFanOut,
  fleetInherits,
  weakTail,
  identicalVoters,
  sharedTextLast,
  orderDependent,
  worktrees,
]
