/** A comparison of two runs, as text. */
import type { Paint } from "../terminal/Output.ts"
import { count, dollars, duration, oneLine, table, usageCells, valueText } from "../terminal/Text.ts"
import type { ComparedCall, ComparedRun, Comparison, Pair } from "./Comparison.ts"

const WORDS: Readonly<Record<Pair["verdict"], string>> = {
  same: "same",
  different: "different",
  unanswered: "unanswered",
  onlyA: "only in A",
  onlyB: "only in B",
}
const MAX_EXCERPTS = 20
/** How much of what two answers share is shown before their first difference. */
const LEAD = 30

const labelOf = ({ a, b }: Pair): string => oneLine((a ?? b)!.label, 70)
const costOf = (call: ComparedCall | null): string => (call ? dollars(call.usage.usd) : "")
const timeOf = (call: ComparedCall | null): string => (call?.durationMs ? duration(call.durationMs) : "")

const textOf = ({ status, answer, error }: ComparedCall, show: (answer: unknown) => string): string =>
  status === "done" ? show(answer) : `(${status}${error ? `: ${show(error)}` : ""})`

const compact = (answer: unknown): string => (typeof answer === "string" ? answer : JSON.stringify(answer))

const excerpt = (pair: Pair): Array<string> => {
  const [a, b] = [textOf(pair.a!, compact), textOf(pair.b!, compact)]
  let shared = 0
  while (shared < a.length && a[shared] === b[shared]) shared++
  const from = Math.max(0, shared - LEAD)
  const cut = (text: string): string => oneLine(`${from > 0 ? "…" : ""}${text.slice(from).toWellFormed()}`, 110)
  return [labelOf(pair), `  A  ${cut(a)}`, `  B  ${cut(b)}`]
}

const totals = (side: string, { run, name, status, dryRun, agents, usage, agentMs }: ComparedRun): Array<string> => [
  side,
  `${oneLine(name, 40)} (${dryRun ? "dry run" : "run"} ${run})`,
  status,
  count(agents, "agent"),
  ...usageCells(usage),
  `${duration(agentMs)} of agents' time`,
]

/** Totals over different calls say little, as when a pilot is set against a whole run. */
const likeForLike = (calls: ReadonlyArray<Pair>): Array<string> => {
  const pairs = calls.filter(({ a, b }) => a && b)
  if (pairs.length === 0 || pairs.length === calls.length) return []
  const sum = (side: "a" | "b"): string => {
    const costs = pairs.map((pair) => pair[side]!.usage.usd)
    const ms = pairs.reduce((total, pair) => total + (pair[side]!.durationMs ?? 0), 0)
    return `${dollars(costs.reduce((total, usd) => (total === null || usd === null ? null : total + usd)))} and ${duration(ms)}`
  }
  return [`For the ${count(pairs.length, "call")} that both have: ${sum("a")} in A, ${sum("b")} in B.`]
}

/** A row for each call, where the first few answers part, and the totals. */
export const comparisonLines = ({ a, b, sameResult, counts, calls }: Comparison, paint: Paint): Array<string> => {
  const [heading = "", ...rows] = table([
    ["CALL", "LABEL", "ANSWER", "COST A", "COST B", "TOOK A", "TOOK B"],
    ...calls.map((pair) => [
      String(pair.a?.call ?? ""),
      labelOf(pair),
      WORDS[pair.verdict],
      costOf(pair.a),
      costOf(pair.b),
      timeOf(pair.a),
      timeOf(pair.b),
    ]),
  ])
  const different = calls.filter(({ verdict }) => verdict === "different")
  const tallies = Object.entries(counts).flatMap(([key, n]) => (n > 0 ? `${n} ${WORDS[key as Pair["verdict"]]}` : []))
  const results = sameResult === null ? "" : ` The results ${sameResult ? "are the same" : "differ"}.`
  return [
    ...(calls.length > 0 ? [paint("dim", heading), ...rows, ""] : []),
    ...different.slice(0, MAX_EXCERPTS).flatMap(excerpt),
    ...(different.length > MAX_EXCERPTS ? [`and ${different.length - MAX_EXCERPTS} more`] : []),
    ...(different.length > 0 ? [""] : []),
    ...table([totals("A", a), totals("B", b)]),
    ...likeForLike(calls),
    `Answers: ${tallies.join(", ") || "none"}.${results}`,
  ]
}

/** Both answers of one call, whole. */
export const pairLines = (pair: Pair, paint: Paint): Array<string> =>
  Object.entries({ A: pair.a, B: pair.b }).flatMap(([side, call]) => {
    if (call === null) return [paint("bold", `${side} has no such call.`), ""]
    const facts = [
      `${side}, call ${call.call}`,
      oneLine(call.label),
      oneLine(call.model ?? ""),
      costOf(call),
      timeOf(call),
    ]
    return [paint("bold", facts.filter(Boolean).join(" · ")), textOf(call, valueText), ""]
  })
