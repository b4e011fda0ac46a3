/** The columns of the three lists: runs, phases and calls. Colour only ever repeats what a word says. */
import { type RunState, Usage } from "@convoke/core/engine"
import type { Summary } from "@convoke/runtime"
import { basename } from "node:path"
import { listedStatus, timeTaken } from "../reports/Standing.ts"
import { whyWaiting } from "../reports/Waiting.ts"
import { costOf, count, dollars, duration, oneLine, spinner, tokens } from "../terminal/Text.ts"
import type { Group } from "./Digest.ts"
import { type Column, dotted, type StyledLine, type Span, type Style } from "./Layout.ts"

const BAR_WIDTH = 12

/** How often the spinner turns. */
export const TICK_MS = 200

const LOOKS = {
  running: ["", "cyan"],
  waiting: ["◆", "yellow"],
  queued: ["·", "dim"],
  done: ["✓", "green"],
  reused: ["↺", "green"],
  completed: ["✓", "green"],
  failed: ["✗", "red"],
  partial: ["!", "yellow"],
  "needs you": ["◆", "yellow"],
  pausing: ["◆", "yellow"],
  suspended: ["◆", "yellow"],
  stopped: ["■", "dim"],
  interrupted: ["■", "yellow"],
} satisfies Record<string, readonly [string, Style]>

/** A status as a mark and a word. */
export const badge = (status: keyof typeof LOOKS, now: number): Span => {
  const [mark, style] = LOOKS[status]
  return [`${mark || spinner(now, TICK_MS)} ${status}`, style]
}

/** A call's status, which tells a reused answer from a paid one. */
export const callBadge = ({ status, reused }: RunState.CallState, now: number): Span =>
  badge(reused && status === "done" ? "reused" : status, now)

/** Tokens of every class. */
export const tokensOf = (usage: Usage.Usage): string => tokens(Usage.totalInput(usage) + usage.output)

/** How long a call took, or has taken. */
export const timeOf = ({ startedAt, endedAt }: RunState.CallState, now: number): string =>
  startedAt === undefined ? "" : duration(Math.max(0, (endedAt ?? now) - startedAt))

/** What a call is doing, what it waits for, or why it failed. */
export const activity = (call: RunState.CallState, state: RunState.RunState, now: number): StyledLine => {
  // The status beside it already says that it waits.
  const why = whyWaiting(call, state, now)?.replace(/^waiting /, "")
  const style = call.status === "failed" ? "red" : call.status === "waiting" ? "yellow" : "dim"
  const text = why ?? call.detail
  return dotted([
    text !== undefined && [oneLine(text, 200), style],
    call.retries > 0 && [`${call.retries + 1} tries`, "yellow"],
    call.repairs > 0 && [count(call.repairs, "repair"), "yellow"],
    call.tools > 0 && [count(call.tools, "tool"), "dim"],
  ])
}

const figure = <Row>(title: string, width: number, from: number, text: (row: Row) => string): Column<Row> => ({
  title,
  width,
  from,
  right: true,
  cell: (row) => [[text(row)]],
})

const spending = <Row extends { readonly usage: Usage.Usage; readonly pricedUsd?: number }>(
  tokensFrom: number,
): Array<Column<Row>> => [
  figure("TOKENS", 6, tokensFrom, ({ usage }) => (usage === Usage.zero ? "" : tokensOf(usage))),
  figure("COST", 8, 40, ({ usage, pricedUsd }) => (usage === Usage.zero ? "" : costOf(usage, pricedUsd))),
]

const started = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
})

export const runColumns = (now: number): Array<Column<Summary>> => [
  { title: "RUN", width: 8, cell: ({ run }) => [[run, "dim"]] },
  { title: "WORKFLOW", cell: ({ name, dryRun }) => [[dryRun ? "dry " : "", "dim"], [oneLine(name)]] },
  { title: "STATUS", width: 13, cell: (run) => [badge(listedStatus(run), now)] },
  figure("AGENTS", 6, 88, ({ agents }) => String(agents.total)),
  figure("TOKENS", 6, 116, ({ usage }) => tokens(usage.inputTokens + usage.outputTokens)),
  figure("COST", 8, 46, ({ usage, dryRun }) => (dryRun ? "" : dollars(usage.usd))),
  figure("TIME", 7, 68, (run) => duration(timeTaken(run, now))),
  { title: "STARTED", width: 13, from: 106, cell: ({ startedAt }) => [[started.format(Date.parse(startedAt)), "dim"]] },
  { title: "PROJECT", width: 12, from: 76, cell: ({ project }) => [[oneLine(basename(project)), "dim"]] },
]

const bar = ({ agents: { total, done, failed, running } }: Group): StyledLine => {
  const cells = (calls: number): number => (total === 0 ? 0 : Math.floor((BAR_WIDTH * calls) / total))
  const [good, ended, begun] = [cells(done), cells(done + failed), cells(done + failed + running)]
  return [
    ["━".repeat(good), "green"],
    ["━".repeat(ended - good), "red"],
    ["╍".repeat(begun - ended), "cyan"],
    ["┄".repeat(BAR_WIDTH - begun), "dim"],
  ]
}

export const groupColumns = (now: number): Array<Column<Group>> => [
  { title: "PHASE", cell: ({ title }) => [[oneLine(title)]] },
  { title: "", width: BAR_WIDTH, from: 74, cell: bar },
  figure("AGENTS", 11, 0, ({ agents }) => (agents.total ? `${agents.done + agents.failed}/${agents.total}` : "")),
  figure("RUNNING", 7, 90, ({ agents }) => String(agents.running || "")),
  figure("REUSED", 6, 110, ({ agents }) => String(agents.reused || "")),
  { title: "FAILED", width: 6, right: true, from: 62, cell: ({ agents }) => [[String(agents.failed || ""), "red"]] },
  ...spending<Group>(54),
  figure("TIME", 7, 44, ({ from, to }) => (from === Infinity ? "" : duration(Math.max(0, Math.min(to, now) - from)))),
]

export const callColumns = (state: RunState.RunState, now: number): Array<Column<RunState.CallState>> => [
  { title: "CALL", width: 5, right: true, from: 110, cell: ({ id }) => [[String(id), "dim"]] },
  { title: "STATUS", width: 9, cell: (call) => [callBadge(call, now)] },
  { title: "AGENT", cell: ({ label, kind }) => [[kind === "agent" ? "" : `${kind} `, "dim"], [oneLine(label)]] },
  { title: "MODEL", width: 20, from: 130, cell: ({ model = "" }) => [[oneLine(model), "dim"]] },
  ...spending<RunState.CallState>(90),
  figure("TIME", 7, 48, (call) => timeOf(call, now)),
  { title: "", from: 60, cell: (call) => activity(call, state, now) },
]
