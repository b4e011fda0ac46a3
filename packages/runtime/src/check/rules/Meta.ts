/** Phases, labels and the rest of what a run shows. */
import type { AnyNode, Property } from "acorn"
import * as Predicate from "effect/Predicate"
import { lineOf } from "../../frontends/script/syntax/Tree.ts"
import { didYouMean } from "../../host/Suggest.ts"
import { namesOf, optionOf } from "../flow/AgentShapes.ts"
import { type Call, stagesOf, type Use } from "../flow/Facts.ts"
import { argumentOf, contains, keyOf, metaNode, type NodeOf, propertyOf } from "../flow/Outline.ts"
import { optionsOf } from "../flow/Value.ts"
import { type Edit, insert, replace, type Rule, type Subject, textOf } from "./AuditRule.ts"

const stringOf = (property: Property | undefined): string | undefined => {
  const node = property?.value
  const value = node?.type === "TemplateLiteral" ? node.quasis[0]?.value.cooked : node?.type === "Literal" && node.value
  return Predicate.isString(value) && value !== "" ? value : undefined
}

const phasesOf = (subject: Subject): NodeOf<"ArrayExpression"> | undefined => {
  const phases = propertyOf(metaNode(subject), "phases")?.value
  return phases?.type === "ArrayExpression" ? phases : undefined
}

const phaseCalls = ({ facts }: Subject): ReadonlyArray<Use> => facts.globals.filter(({ name }) => name === "phase")

const addEntry = (subject: Subject, phases: NodeOf<"ArrayExpression">, call: AnyNode, title: string): Edit => {
  const given = argumentOf(call, 0)
  const entry = `{ title: ${given.type === "Literal" ? textOf(subject, given) : JSON.stringify(title)} }`
  const last = phases.elements.at(-1)
  return last ? insert(last.end, `, ${entry}`) : insert(phases.start + 1, entry)
}

const phaseMismatch: Rule = function* (subject) {
  const { facts, meta, isComplete } = subject
  const phases = phasesOf(subject)
  if (phases === undefined) return
  const fix = "Use the same title in both places."
  const titles = phaseCalls(subject).flatMap(({ node, value }) =>
    optionsOf(value)
      .filter(Predicate.isString)
      .map((title) => ({ node, title })),
  )
  const used = new Set([...titles.map(({ title }) => title), ...facts.calls.flatMap((call) => namesOf(call, "phase"))])
  const unused = meta.phases.filter((title) => !used.has(title))
  const missing = titles.filter(({ title }) => !meta.phases.includes(title))
  for (const { node, title } of missing) {
    const near = didYouMean(title, unused)
    const edits = near ? undefined : [addEntry(subject, phases, node, title)]
    const message = `The phase ${JSON.stringify(title)} is not in \`meta.phases\`.`
    yield { rule: "phase-mismatch", at: node, cause: title, message, fix: near || "Add it there.", edits }
  }

  const isComputed = (call: Call): boolean =>
    optionOf(call, "phase") !== "absent" && namesOf(call, "phase").length === 0
  const knowsAll =
    isComplete &&
    !facts.calls.some(isComputed) &&
    facts.globals.every(({ name, value }) => name !== "workflow" && (name !== "phase" || optionsOf(value).length > 0))
  for (const entry of phases.elements.filter(Predicate.isNotNull)) {
    const title = stringOf(propertyOf(entry, "title"))
    if (title === undefined) {
      yield { rule: "phase-mismatch", at: entry, message: "This phase has no `title`.", fix: "Write `{ title: '…' }`." }
    } else if (
      knowsAll &&
      unused.includes(title) &&
      !didYouMean(
        title,
        missing.map((it) => it.title),
      )
    ) {
      yield { rule: "phase-mismatch", at: entry, message: `Nothing uses the phase ${JSON.stringify(title)}.`, fix }
    }
  }
}

/** Removes a statement, and its line if nothing else is on it. */
const remove = ({ source }: Subject, { start, end }: AnyNode): Edit => {
  const lineStart = source.lastIndexOf("\n", start) + 1
  const [, spaces = "", lineEnd] = /^([ \t]*)(\r?\n)?/.exec(source.slice(end, end + 200))!
  const isAlone = lineEnd !== undefined && source.slice(lineStart, start).trim() === ""
  return { start: isAlone ? lineStart : start, end: end + spaces.length + (isAlone ? lineEnd.length : 0), text: "" }
}

/** Turns a stage's `phase()` into an option of its only call. */
const moveToOption = (subject: Subject, { node, frames }: Use): ReadonlyArray<Edit> | undefined => {
  const { facts, outline } = subject
  const [statement, stage, title] = [outline.parentOf(node)!, outline.functionOf(node), argumentOf(node, 0)]
  const [call, ...others] = facts.calls.filter((it) => it.frames.includes(frames.at(-1)!))
  const given = call && argumentOf(call.node, 1)
  if (!stage || outline.parentOf(statement) !== stage.body || statement.type !== "ExpressionStatement") return undefined
  if (others.length > 0 || title.type !== "Literal" || given?.type !== "ObjectExpression") return undefined
  const isPlain = given.properties.every((it) => it.type === "Property" && !it.computed && keyOf(it) !== "phase")
  if (!isPlain || !contains(stage, given) || given.start < node.end) return undefined
  const [option, last] = [`phase: ${textOf(subject, title)}`, given.properties.at(-1)]
  return [remove(subject, statement), last ? insert(last.end, `, ${option}`) : replace(given, `{ ${option} }`)]
}

const phaseInStage: Rule = function* (subject) {
  for (const use of phaseCalls(subject).filter((it) => stagesOf(it).length > 0)) {
    const message = "`phase()` is global, so the items of a fan-out race for it."
    const edits = moveToOption(subject, use)
    yield { rule: "phase-in-stage", at: use.node, message, fix: "Use the call's `phase` option.", edits }
  }
}

const inertModel: Rule = function* (subject) {
  const { calls } = subject.facts
  const overall = propertyOf(metaNode(subject), "model")
  const phaseOf = (call: Call): unknown =>
    optionOf(call, "phase") === "absent" ? call.phase : namesOf(call, "phase")[0]
  const entries = phasesOf(subject)?.elements ?? []
  const modelFor = (call: Call): Property | undefined => {
    const entry = entries.find(
      (it) => phaseOf(call) !== undefined && stringOf(propertyOf(it, "title")) === phaseOf(call),
    )
    return propertyOf(entry, "model") ?? overall
  }
  for (const [property, under] of Map.groupBy(calls, modelFor)) {
    const shown = stringOf(property)
    if (property === undefined || shown === undefined || shown === "inherit") continue
    const unset = under.find((call) => ["model", "agentType"].every((key) => optionOf(call, key) === "absent"))
    const call = unset ?? under.find((it) => namesOf(it, "model").length > 0 && !namesOf(it, "model").includes(shown))
    if (call === undefined) continue
    const actual = unset ? "the run's default model" : namesOf(call, "model").join(" or ")
    yield {
      rule: "meta-model-inert",
      at: property,
      severity: unset ? "major" : "minor",
      message: `This \`model\` is only a label, and the call on line ${lineOf(call.at)} uses ${actual}.`,
      fix: unset ? "Set `model` on the `agent()` call." : "Make the two agree, or remove the label.",
    }
  }
}

const weakLabels: Rule = function* ({ facts }) {
  for (const call of facts.calls) {
    const stage = stagesOf(call).findLast(({ repeat }) => repeat)
    const label = optionOf(call, "label")
    const names = namesOf(call, "label")
    if (!stage || stage.times === 1 || (label !== "absent" && names.length !== 1)) continue
    // Thunks that are written out tell their calls apart by name.
    if (label !== "absent" && (stagesOf(call).at(-1) !== stage || call.guard & stage.repeat!.item)) continue
    const message =
      label === "absent"
        ? "The calls of this fan-out have no label."
        : `Every item has the label ${JSON.stringify(names[0])}.`
    yield { rule: "label-weak", at: call.at, message, fix: "Put the item in the label." }
  }
}

const noReturn: Rule = function* ({ facts, outline }) {
  const returns = outline.all("ReturnStatement").some((node) => node.argument && !outline.functionOf(node))
  if (returns || facts.calls.length === 0) return
  const last = outline.tree.body.findLast(({ type }) => type !== "FunctionDeclaration")!
  yield {
    rule: "no-return",
    at: last,
    message: "The script returns nothing, so the run has no result.",
    fix: "Return the result.",
  }
}

/** The rules on what a run shows. */
export const metaRules: ReadonlyArray<Rule> = [phaseMismatch, phaseInStage, inertModel, weakLabels, noReturn]
