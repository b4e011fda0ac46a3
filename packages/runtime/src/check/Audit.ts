/** Audits a script without running it. When a rule is in doubt it says nothing: a false alarm is a fault. */
import { type AnyNode, getLineInfo } from "acorn"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { type ParsedScript, parseScript } from "../frontends/script/syntax/Parse.ts"
import { parseTree } from "../frontends/script/syntax/Syntax.ts"
import { tried } from "../host/Files.ts"
import { Place } from "../host/Place.ts"
import type { Finding } from "../host/Rejected.ts"
import { agentTypes } from "../project/AgentTypes.ts"
import { Facts, timesOf } from "./flow/Facts.ts"
import { contains, findIn, Outline } from "./flow/Outline.ts"
import { trace } from "./flow/Trace.ts"
import { examine } from "./Loading.ts"
import { answerRules } from "./rules/Answers.ts"
import { argumentRules } from "./rules/Arguments.ts"
import type { Edit, Objection, Rule, Setting, Subject } from "./rules/AuditRule.ts"
import { fanOutRules } from "./rules/FanOuts.ts"
import { loopRules } from "./rules/Loops.ts"
import { failureRules } from "./rules/LostWork.ts"
import { metaRules } from "./rules/Meta.ts"
import { nameRules } from "./rules/Names.ts"
import { referenceRules, savedRules } from "./rules/Project.ts"
import { needsValidator, schemaRule } from "./rules/Schemas.ts"
import { RULES } from "./rules/Severities.ts"

/** A finding, with what the auditor knows beyond it. */
export interface Audited extends Finding {
  /** A safe repair, in offsets of the text without its byte order mark. */
  readonly edits?: ReadonlyArray<Edit> | undefined
  /** How many calls it bears on, as far as that is known. */
  readonly calls?: number | undefined
}

/** What an audit found. */
export interface Audit {
  readonly findings: ReadonlyArray<Audited>
  /** Whether the script can be loaded. */
  readonly loads: boolean
  /** Says what was left unchecked. */
  readonly note?: string | undefined
}

/** A script's text, and where it would run. */
export interface AuditInput extends Omit<Setting, "place"> {
  readonly file: string
  readonly source: string
  /** Skip the rules that only give advice. */
  readonly onlyBlockers?: boolean | undefined
}

const CAN_BLOCK: ReadonlyArray<Rule> = [...nameRules, ...argumentRules, ...answerRules, ...loopRules, ...referenceRules]
const ADVICE: ReadonlyArray<Rule> = [...failureRules, ...fanOutRules, ...metaRules, ...savedRules]
const DIALECT = /^(?:agent|parallel|pipeline|phase|log|console|workflow|convoke)$/
const TOO_TANGLED = "The script is too large or too deeply nested to follow its values, so most rules were not applied."

/** Rules whose findings follow from another's on the same line. */
const FOLLOWS_FROM: Readonly<Record<string, RegExp>> = {
  "text-as-object": /^null-/,
  "missing-await": /^(?:pipeline-arguments|floating-agent)$/,
  "parallel-not-thunks": /^(?:floating-agent|null-in-list)$/,
  "null-in-list": /^null-wrapped$/,
}

const bidiOverride = ({ file, source }: ParsedScript): Array<Audited> => {
  const at = source.search(/[\u202d\u202e]/)
  if (at === -1) return []
  const [code, { line, column }] = [source.charCodeAt(at).toString(16).toUpperCase(), getLineInfo(source, at)]
  const message = `U+${code} reorders the text after it, so the code may not do what it seems to.`
  const fix = `Delete it, or write it as \\u${code}.`
  return [{ rule: "hidden-characters", severity: "major", file, line, column: column + 1, message, fix }]
}

/** `// convoke-ignore RULE: reason` silences a rule on the next statement. */
const COMMENT = /\/[/*]\s*convoke-ignore\s+([\w/-]+(?:\s*,\s*[\w/-]+)*)/g

/** Gives the test for whether a script's comments silence an objection. */
const silencedIn = ({ source, tree }: Pick<Subject, "source" | "tree">): ((objection: Objection) => boolean) => {
  const comments = Array.from(source.matchAll(COMMENT))
  const nodes =
    comments.length === 0
      ? []
      : findIn(tree, (node) => node !== tree).sort((a, b) => a.start - b.start || b.end - a.end)
  const silenced = comments.flatMap(({ index, 1: rules = "" }): Array<{ rules: Array<string>; next: AnyNode }> => {
    const holder = nodes.findLast(({ start, end }) => start <= index && index < end)
    const isInText = holder?.type === "Literal" || holder?.type === "TemplateElement"
    const next = nodes.find(({ start }) => start > index)
    return isInText || !next || (holder && !contains(holder, next)) ? [] : [{ rules: rules.split(/\s*,\s*/), next }]
  })
  return ({ rule, at }) => silenced.some(({ rules, next }) => rules.includes(rule) && contains(next, at))
}

const toFindings = (subject: Subject, all: ReadonlyArray<Objection>): Array<Audited> => {
  const isSilenced = silencedIn(subject)
  const seen = new Map<string, Set<unknown>>()
  const isNew = ({ rule, at, message, cause = at }: Objection): boolean => {
    const causes = seen.get(rule) ?? new Set()
    // One node can stand for several names, as `x ? "a" : "b"` does, and each is a fault of its own.
    const spot = typeof cause === "string" ? `${at.start} ${message}` : at
    const isKnown = causes.has(spot) || causes.has(cause)
    seen.set(rule, causes.add(spot).add(cause))
    return !isKnown
  }
  const distinct = all.filter(isNew).filter((objection) => !isSilenced(objection))
  const causes = Map.groupBy(
    distinct.filter(({ rule }) => rule in FOLLOWS_FROM),
    ({ at }) => at.loc?.start.line,
  )
  return distinct.flatMap(({ rule, severity = RULES[rule], at, message, fix, edits }) => {
    const { line = 1, column = 0 } = at.loc?.start ?? {}
    if (causes.get(line)?.some((cause) => FOLLOWS_FROM[cause.rule]!.test(rule))) return []
    const near =
      severity === "major"
        ? subject.facts.calls.filter(
            ({ frames, node }) =>
              contains(at, node) || frames.some((frame) => frame.fanOut && contains(frame.node, at)),
          )
        : []
    const calls = near.reduce((sum, call) => sum + timesOf(call), 0)
    return [{ rule, severity, file: subject.file, line, column: column + 1, message, fix, edits, calls }]
  })
}

/** Finds what is wrong with a script, in the order of its lines. */
export const auditScript = Effect.fnUntraced(function* (input: AuditInput): Effect.fn.Return<Audit, never, Place> {
  const parsed = parseScript(input.file, input.source)
  if (Result.isFailure(parsed)) {
    const source = input.source.replace(/^\uFEFF/, "")
    return {
      loads: false,
      findings: input.onlyBlockers ? parsed.failure : parsed.failure.map((it) => examine(source, it)),
    }
  }
  const script = parsed.success
  // The scope analysis recurses, so a tree can be too deep for it.
  const outline = tried(() => new Outline(script.tree))
  if (outline === undefined) return { loads: true, findings: bidiOverride(script), note: TOO_TANGLED }
  const traced = trace(outline)
  const facts = traced ?? new Facts()
  const isComplete = !!traced && outline.free.every((node) => !DIALECT.test(node.name) || facts.reached.has(node))
  const place = yield* Place
  const types = agentTypes(place, input.path)
  const subject: Subject = { ...input, ...script, place, outline, facts, isComplete, agentTypes: types }

  const validator = needsValidator(facts)
    ? yield* Effect.promise(() => import("../frontends/script/JsonSchema.ts"))
    : undefined
  const rules = [...CAN_BLOCK, schemaRule(validator?.schemaCompiler()), ...(input.onlyBlockers ? [] : ADVICE)]
  const findings = [
    ...bidiOverride(script),
    ...toFindings(
      subject,
      rules.flatMap((rule) => [...rule(subject)]),
    ),
  ]
    .filter(({ severity }) => !input.onlyBlockers || severity === "blocker")
    .sort((a, b) => a.line - b.line || (a.column ?? 0) - (b.column ?? 0))
  return { loads: true, findings, note: traced ? undefined : TOO_TANGLED }
})

/** One repair can uncover another, as a file that now loads is audited for the first time. */
const MAX_ROUNDS = 10

const overlap = (a: Edit, b: Edit): boolean => a.start <= b.end && b.start <= a.end

const apply = (source: string, edits: ReadonlyArray<Edit>): string =>
  edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), source)

/** Repairs a script. It gives the new text, what was repaired, and the audit of what is left. */
export const fixScript = Effect.fnUntraced(function* (
  input: AuditInput,
): Effect.fn.Return<Audit & { readonly source: string; readonly fixed: ReadonlyArray<Audited> }, never, Place> {
  const fixed: Array<Audited> = []
  let { source } = input
  for (let round = 0; ; round++) {
    const audit = yield* auditScript({ ...input, source })
    const edits: Array<Edit> = []
    for (const finding of round < MAX_ROUNDS ? audit.findings : []) {
      const own = finding.edits ?? []
      if (own.length === 0 || own.some((edit) => edits.some((other) => overlap(edit, other)))) continue
      if (Result.isFailure(parseTree(apply(source, own)))) continue
      edits.push(...own)
      fixed.push(finding)
    }
    if (edits.length === 0) return { ...audit, source, fixed }
    source = apply(source, edits)
  }
})
