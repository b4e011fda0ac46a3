/** What `agent`, `parallel` and `pipeline` are given. */
import { defaultSettings, Effort, OPEN_ITEMS } from "@convoke/core/engine"
import type { AnyNode } from "acorn"
import { distance } from "fastest-levenshtein"
import { slipIn } from "../../backends/Choose.ts"
import { backendNames } from "../../backends/Kinds.ts"
import { didYouMean } from "../../host/Suggest.ts"
import { TIERS } from "../../models/ModelNames.ts"
import { namesOf, optionNode, optionOf } from "../flow/AgentShapes.ts"
import { type FanOut, stagesOf, timesOf } from "../flow/Facts.ts"
import { argumentOf, methodOf } from "../flow/Outline.ts"
import { isNullish, optionsOf, type Value } from "../flow/Value.ts"
import { type Edit, insert, type Objection, quote, type Rule, type Subject, textOf } from "./AuditRule.ts"

const OPTIONS =
  "label phase schema model effort agentType isolation stallMs timeoutMs disallowedTools bashCommandClamp".split(" ")
const SIGNATURE = "Write `agent(prompt, { label, schema, model })`."
const SEEMING_LIMITS: Readonly<Record<string, string>> = {
  tools: "Use `disallowedTools`, or an agent type that lists its `tools`.",
  allowedTools: "Use `disallowedTools`, or an agent type that lists its `tools`.",
  sandbox: "Use `agentType: 'Explore'`, `disallowedTools` or `--read-only`.",
  readOnly: "Use `agentType: 'Explore'`, `disallowedTools` or `--read-only`.",
  cwd: "Name the folder in the prompt, or use `isolation: 'worktree'`.",
  timeout: "Use `timeoutMs`, which limits how long the agent may run.",
  maxTurns: "Set `maxTurns` in an agent type.",
}

const KINDS = { list: "an array", object: "an object", promise: "a promise", function: "a function", text: "text" }

/** What a value certainly is, in words. */
const kindOf = ({ shape }: Value): string | undefined => {
  if (shape.kind !== "constant") return KINDS[shape.kind as keyof typeof KINDS]
  return typeof shape.options[0] === "string" ? "text" : `\`${shape.options[0]}\``
}

const agentArguments: Rule = function* ({ facts }) {
  for (const call of facts.calls) {
    const { prompt, options, at } = call
    const object = (message: string, fix = SIGNATURE, where = at) =>
      ({ rule: "agent-arguments", at: where, message, fix }) as const
    if (prompt === undefined || (prompt.shape.kind === "constant" && !prompt.shape.options.some(Boolean))) {
      yield object("This call has no prompt.")
    } else if (prompt.shape.kind === "object" && !prompt.shape.answer && !prompt.shape.fields.has("toString")) {
      yield object("The prompt is an object, so the agent would read `[object Object]`.")
    }
    const kind = options && !isNullish(options) && optionsOf(options).every(Boolean) && kindOf(options)
    if (kind && kind !== KINDS.object) yield object(`The options are ${kind}, not an object.`)
    for (const [key, allowed] of [
      ["effort", Effort.literals],
      ["isolation", ["worktree"]],
    ] as const) {
      const option = optionOf(call, key)
      const given = typeof option === "string" ? [] : optionsOf(option.value)
      const odd = given.find((value) => value && !(allowed as ReadonlyArray<unknown>).includes(value))
      const fix = key === "effort" ? `Use one of: ${allowed.join(", ")}.` : "Use 'worktree', or leave it out."
      if (odd)
        yield object(`\`${key}\` cannot be ${JSON.stringify(odd)}, so it is ignored.`, fix, optionNode(call, key))
    }
  }
}

const slipInModel = (
  model: string,
  backends: ReadonlyArray<string>,
): Pick<Objection, "message" | "fix"> | undefined => {
  const slip = slipIn(model, backends)
  if (slip?.sure) return { message: slip.message, fix: "Correct the name, or define that backend in your config." }
  const near = TIERS.concat("inherit").find((alias) => distance(alias, model.toLowerCase()) <= 2)
  return near ? { message: `There is no model ${JSON.stringify(model)}.`, fix: `Did you mean "${near}"?` } : undefined
}

const options: Rule = function* ({ facts, config }) {
  const aliases = [...TIERS, "inherit", ...Object.keys({ ...config.tiers, ...config.aliases })]
  const backends = backendNames(config)
  for (const call of facts.calls) {
    for (const model of namesOf(call, "model").filter((name) => !aliases.includes(name))) {
      const slip = slipInModel(model, backends)
      const at = optionNode(call, "model")
      if (slip) yield { rule: "model-unknown", at, cause: `${at.start} ${model}`, ...slip }
    }
    for (const [key, { node, value }] of call.options?.shape.kind === "object" ? call.options.shape.fields : []) {
      if (OPTIONS.includes(key) || key.startsWith("_") || !node || facts.consumed.has(node) || isNullish(value))
        continue
      const fix = (Object.hasOwn(SEEMING_LIMITS, key) && SEEMING_LIMITS[key]) || didYouMean(key, OPTIONS)
      yield {
        rule: "option-unknown",
        at: node,
        severity: fix ? "major" : "minor",
        message: `\`agent()\` has no option \`${key}\`, so it is ignored.`,
        fix: fix || `Remove it. The options are: ${OPTIONS.join(", ")}.`,
      }
    }
  }
}

/** Makes thunks of the calls that are written inside `parallel(…)`. */
const deferCalls = (subject: Subject, { node, list }: FanOut): Array<Edit> | undefined => {
  const given = argumentOf(node, 0)
  const defer = (call: AnyNode): Edit => insert(call.start, "() => ")
  if (given.type === "ArrayExpression" && list.items?.length === given.elements.length) {
    const promises = given.elements.filter((_, index) => list.items![index]!.shape.kind === "promise")
    return promises.every((it) => it?.type === "CallExpression") ? promises.map(defer) : undefined
  }
  const callback = methodOf(given) === "map" ? argumentOf(given, 0) : undefined
  if (callback?.type !== "ArrowFunctionExpression") return undefined
  const { body, params, async } = callback
  if (!async) {
    const last = body.type === "BlockStatement" ? body.body.at(-1) : undefined
    const result = last?.type === "ReturnStatement" ? last.argument : body
    return result?.type === "CallExpression" && subject.outline.reachesAgent(result) ? [defer(result)] : undefined
  }
  const arrow = subject.source.indexOf("=>", params.at(-1)?.end ?? callback.start)
  const keyword = /^async\s*/.exec(textOf(subject, callback))![0]
  return [{ start: callback.start, end: callback.start + keyword.length, text: "" }, insert(arrow + 2, " async () =>")]
}

const parallelArguments: Rule = function* (subject) {
  for (const fanOut of subject.facts.fanOuts.filter(({ kind }) => kind === "parallel")) {
    const { node, args, list } = fanOut
    const object = (message: string, fix: string, edits?: ReadonlyArray<Edit>) =>
      ({ rule: "parallel-not-thunks", at: node, message, fix, edits }) as const
    const given = args[0] && kindOf(args[0])
    if (given && given !== KINDS.list) {
      const written = node.type === "CallExpression" ? node.arguments : []
      const areThunks = written.length > 0 && args.every(({ shape }) => shape.kind === "function")
      const edits = areThunks ? [insert(written[0]!.start, "["), insert(written.at(-1)!.end, "]")] : undefined
      const fix = "Pass one array of functions: `parallel([() => agent(…), …])`."
      yield object(`\`parallel\` is given ${given} in place of an array.`, fix, edits)
      continue
    }
    const started = (list.items ?? (list.element ? [list.element] : [])).find(
      ({ shape }) => shape.kind === "promise" || ("answer" in shape && shape.answer),
    )
    if (started === undefined) continue
    const what = started.shape.kind === "promise" ? "promises" : "results"
    const edits = what === "promises" ? deferCalls(subject, fanOut) : undefined
    yield object(
      `\`parallel\` is given ${what} in place of functions, so it throws.`,
      "Pass functions: `() => agent(…)`.",
      edits,
    )
  }
}

const pipelineArguments: Rule = function* (subject) {
  for (const { node, args } of subject.facts.fanOuts.filter(({ kind }) => kind === "pipeline")) {
    for (const [index, value] of args.entries()) {
      const [kind, wanted] = [kindOf(value), index === 0 ? KINDS.list : KINDS.function]
      if (kind === undefined || kind === wanted) continue
      yield {
        rule: "pipeline-arguments",
        at: argumentOf(node, index),
        cause: node,
        message: `${index === 0 ? "The first argument" : `Stage ${index}`} of \`pipeline\` is ${kind}, not ${wanted}.`,
        fix: "Call `pipeline(items, stage, …)` with an array and then functions.",
      }
    }
  }
}

const stageReturnsThunk: Rule = function* ({ facts, outline }) {
  for (const result of facts.fanOuts.flatMap(({ results }) => results)) {
    const { shape } = result.shape.kind === "list" ? (result.shape.element ?? result) : result
    for (const { node, called } of shape.kind === "function" ? shape.closures : []) {
      if (called || !outline.reachesAgent(node)) continue
      const fix = result.shape.kind === "list" ? "Pass the functions to `parallel`." : "Drop the extra `() =>`."
      yield {
        rule: "stage-returns-thunk",
        at: node,
        message: "The stage gives this function, and nothing calls it, so its agent never runs.",
        fix,
      }
    }
  }
}

const limits: Rule = function* ({ facts, config }) {
  const tooWide = facts.fanOuts.filter(({ list }) => (list.width ?? 0) > OPEN_ITEMS)
  for (const { node, kind, list } of tooWide) {
    const message = `\`${kind}\` takes at most ${OPEN_ITEMS} items, and here there can be ${list.width}.`
    yield { rule: "limit-exceeded", at: node, message, fix: "Split them into batches." }
  }
  const cap = config.maxAgents ?? defaultSettings.maxAgents
  const widest = facts.calls.toSorted((a, b) => timesOf(b) - timesOf(a))[0]
  const certain = facts.calls.filter((call) => call === widest || call.frames.every(({ kind }) => kind !== "branch"))
  const total = certain.reduce((sum, call) => sum + timesOf(call), 0)
  if (widest === undefined || total <= cap || tooWide.length > 0) return
  yield {
    rule: "limit-exceeded",
    at: stagesOf(widest)[0]?.node ?? widest.at,
    severity: "major",
    message: `The script can make ${total} calls, and a run stops at ${cap}.`,
    fix: "Raise `--max-agents`, or give each agent more items.",
  }
}

const floatingAgent: Rule = function* (subject) {
  const { facts, outline } = subject
  const hasOwnPromise = outline.all("NewExpression").some(({ callee }) => outline.pathOf(callee) === "Promise")
  for (const { node, frames } of facts.floating) {
    // A hand-made promise or pool may be what waits for it.
    const isInFunction = frames.some((frame, index) => index > 0 && frame.kind === "function")
    if (hasOwnPromise && isInFunction) continue
    yield {
      rule: "floating-agent",
      at: node,
      message: `Nothing waits for ${quote(subject, node)}, so its agents are stopped when the script ends.`,
      fix: methodOf(node) === "forEach" ? "Use `await pipeline(items, …)`." : "Await it, or use `parallel`.",
    }
  }
}

/** The rules on arguments. */
export const argumentRules: ReadonlyArray<Rule> = [
  agentArguments,
  options,
  parallelArguments,
  pipelineArguments,
  stageReturnsThunk,
  limits,
  floatingAgent,
]
