/** One frame: a header, the page in sight and a footer, as exactly as many lines as the terminal has. */
import type { RunState } from "@convoke/core/engine"
import { costOf, count, duration, oneLine, plain } from "../terminal/Text.ts"
import { bindings } from "./Keys.ts"
import { clip, type Column, dotted, grid, type StyledLine, spread, wrap } from "./Layout.ts"
import * as Model from "./Model.ts"
import * as Tables from "./Tables.ts"
import { callText, diffText, logText, outcomeText, requestText, trustText } from "./Texts.ts"

export interface Size {
  readonly columns: number
  readonly rows: number
}

/** The lines of a page that are in sight, and which part of it they are. */
interface Body {
  readonly lines: ReadonlyArray<StyledLine>
  readonly place?: string | undefined
}

const MAX_NOTICE_LINES = 5
const MAX_LOG_LINES = 4

const indented = (line: StyledLine): StyledLine => [["  "], ...line]

const crumb = (page: Model.Page, run: Model.OpenRun): string => {
  switch (page.kind) {
    case "calls":
      return `${oneLine(Model.groupOf(page, run).title, 30)}${page.filter ? ` (only ${page.filter})` : ""}`
    case "call":
      return oneLine(run.state.calls.get(page.call)?.label ?? "")
    case "request":
      return page.asking ? "Permission" : "Question"
    case "answered":
      return "Question"
    case "trust":
      return "Trust"
    case "diff":
      return page.of === undefined ? "Edits" : `Edits of ${oneLine(run.state.calls.get(page.of)?.label ?? "")}`
    case "outcome":
      return "Output"
    default:
      return `${oneLine(run.state.started?.name ?? "", 30)} ${run.id}`.trim()
  }
}

const totals = ({ state, digest }: Model.OpenRun): StyledLine => {
  const { total, done, failed, running, reused } = digest.all.agents
  const { maxUsd, budget } = state.started?.limits ?? {}
  return dotted([
    state.started?.dryRun === true && ["dry run", "yellow"],
    [`${done + failed}/${count(total, "agent")}`],
    [`${costOf(state.usage, digest.all.pricedUsd)}${maxUsd === undefined ? "" : ` of $${maxUsd}`}`],
    failed > 0 && [`${failed} failed`, "red"],
    running > 0 && [`${running} running`, "cyan"],
    reused > 0 && [`${reused} reused`],
    [`${Tables.tokensOf(state.usage)} tokens`],
    budget !== undefined && [`${Math.round((100 * state.usage.output) / budget)}% of the budget`],
  ])
}

const callFacts = (call: RunState.CallState, state: RunState.RunState, now: number): Array<StyledLine> => [
  dotted([
    [`call ${call.id}`],
    Tables.callBadge(call, now),
    call.model !== undefined && [oneLine(call.model)],
    call.kind === "agent" && [`${Tables.tokensOf(call.usage)} tokens`],
    call.kind === "agent" && [costOf(call.usage)],
    call.startedAt !== undefined && [Tables.timeOf(call, now)],
  ]),
  Tables.activity(call, state, now),
]

/** Why the run is not going as fast as it could, or at all. */
const holdUp = ({ state, digest: { waits, shortfalls } }: Model.OpenRun, columns: number): Array<StyledLine> => {
  const text = shortfalls.join(" ") || (waits.length === 0 ? "" : `Waiting: ${waits.join(" · ")}`)
  return wrap(oneLine(text, 2 * columns), columns, { style: state.status === "failed" ? "red" : "yellow" }).slice(0, 2)
}

const header = (model: Model.Model, columns: number, now: number): Array<StyledLine> => {
  const { run } = model
  const brand: StyledLine = [["convoke", ["bold", "magenta"]]]
  if (run === undefined) return [[...brand, [" › ", "dim"], ["Runs", "bold"]]]
  const { status, paused, started, earlierMs, endedAt = now } = run.state
  const page = Model.current(model)
  const path = [...new Set([model.pages[1]!, page])].flatMap((one): StyledLine => [
    [" › ", "dim"],
    [crumb(one, run), one === page ? "bold" : undefined],
  ])
  if (started === undefined) return [[...brand, ...path]]
  const badge = Tables.badge(status === "running" && paused ? "pausing" : status, now)
  const call = page.kind === "call" ? run.state.calls.get(page.call) : undefined
  return [
    spread([...brand, ...path], [badge, [`  ${duration(earlierMs + Math.max(0, endedAt - started.at))}`]], columns),
    ...(call ? callFacts(call, run.state, now) : [totals(run), ...holdUp(run, columns)]),
  ]
}

/** Lays out only the rows in sight, so that a frame costs the same for any size of run. */
const table = <Row>(
  page: Model.Position,
  { rows }: Model.Listing<Row>,
  columns: ReadonlyArray<Column<Row>>,
  size: Size,
  none: string,
): Body => {
  if (rows.length === 0) return { lines: [[[none, "dim"]]] }
  const { heading, row } = grid(columns, size.columns - 2)
  const room = Math.max(1, size.rows - 1)
  page.top = Math.max(0, page.at - room + 1, Math.min(page.top, page.at, rows.length - room))
  const chosen = (line: StyledLine): StyledLine => [
    ["❯ ", ["bold", "magenta"]],
    ...line.map(([text, style]) => [text, style === undefined || style === "dim" ? "bold" : style] as const),
  ]
  const lines = rows
    .slice(page.top, page.top + room)
    .map((one, at) => (page.top + at === page.at ? chosen : indented)(row(one)))
  return {
    lines: [indented(heading), ...lines].slice(-size.rows),
    place: rows.length > room ? `${page.at + 1} of ${rows.length}` : undefined,
  }
}

const scrolled = (page: Model.Position, lines: ReadonlyArray<StyledLine>, { rows }: Size): Body => {
  page.lastTop = Math.max(0, lines.length - rows)
  const top = Math.min(page.top, page.lastTop)
  const place = page.lastTop > 0 ? `lines ${top + 1}-${top + rows} of ${lines.length}` : undefined
  return { lines: lines.slice(top, top + rows), place }
}

/** Fills the room under the phases with what is happening now, or with the result. */
const glance = (run: Model.OpenRun, { columns, rows }: Size, now: number): Array<StyledLine> => {
  if (run.state.status !== "running")
    return [
      [],
      ...outcomeText(run, columns - 2)
        .slice(0, rows)
        .map(indented),
    ]
  const titled = (title: string, lines: ReadonlyArray<StyledLine>): Array<StyledLine> =>
    lines.length === 0 ? [] : [[], indented([[title, "dim"]]), ...lines.map(indented)]
  const log = titled("LOG", logText(run, Math.max(1, Math.min(MAX_LOG_LINES, Math.floor(rows / 5)))))
  const brief = Tables.callColumns(run.state, now).filter(({ title }) => !/CALL|TOKENS|COST/.test(title))
  const { atWork } = run.digest
  const shown = atWork.slice(0, Math.max(0, rows - log.length - 2)).map(grid(brief, columns - 2).row)
  return [
    ...titled(`AT WORK${shown.length < atWork.length ? ` (${shown.length} of ${atWork.length})` : ""}`, shown),
    ...log,
  ]
}

const body = (model: Model.Model, size: Size, now: number): Body => {
  const { run } = model
  const page = Model.current(model)
  if (page.kind === "trust") return scrolled(page, trustText(page, size.columns), size)
  if (run === undefined) {
    const none = model.runs ? "There are no runs yet. They appear here as they start." : "Reading…"
    return table(page, Model.runsIn(page, model), Tables.runColumns(now), size, none)
  }
  if (run.state.started === undefined) return { lines: [[["Reading…", "dim"]]] }
  switch (page.kind) {
    case "calls": {
      const none = page.filter ? `None is ${page.filter} now.` : "No agent has been asked for here."
      return table(page, Model.callsIn(page, run), Tables.callColumns(run.state, now), size, none)
    }
    case "call":
      return scrolled(page, callText(page, run, size.columns), size)
    case "request":
      return scrolled(page, requestText(page, run, size.columns), size)
    case "answered":
      return { lines: wrap("The workflow's next question, if it has one, will appear here.", size.columns) }
    case "diff":
      return scrolled(page, diffText(page, run, size.columns), size)
    case "outcome":
      return scrolled(page, outcomeText(run, size.columns), size)
    default: {
      const { lines, place } = table(page, Model.groupsIn(page, run), Tables.groupColumns(now), size, "")
      return { lines: [...lines, ...glance(run, { ...size, rows: size.rows - lines.length }, now)], place }
    }
  }
}

const needs = ([first, ...rest]: ReadonlyArray<RunState.CallState>, columns: number): Array<StyledLine> => {
  if (first === undefined) return []
  const { asking, label } = first
  const what = asking ? `${oneLine(label, 30)} asks to use ${oneLine(asking.tool)}` : oneLine(label, 200)
  const others: StyledLine = rest.length > 0 ? [[`and ${rest.length} more`, "yellow"]] : []
  return [spread([["◆ Needs you: ", ["bold", "yellow"]], [what]], others, columns)]
}

const footer = (model: Model.Model, columns: number): Array<StyledLine> => {
  const { dialog, notice, run } = model
  const page = Model.current(model)
  const message = dialog ?? notice
  const style = dialog ? "bold" : notice?.isError ? "red" : "green"
  const typing = page.kind === "request" && !page.asking
  const hints = bindings(model).flatMap(([key, hint], at): StyledLine => [
    [at === 0 ? "" : "  "],
    [key, "cyan"],
    [` ${hint}`],
  ])
  return [
    ...(page.kind === "request" || dialog ? [] : needs(run?.digest.requests ?? [], columns)),
    ...(message ? wrap(plain(message.text), columns, { style, most: MAX_NOTICE_LINES }) : []),
    ...(typing ? wrap(`> ${plain(page.typed.slice(-1000))}▏`, columns).slice(-MAX_NOTICE_LINES) : []),
    hints,
  ]
}

const rule = (columns: number, label?: string): StyledLine => [
  [(label === undefined ? "" : ` ${label} ──`).padStart(columns, "─"), "dim"],
]

/** Draws the model, and records in it how many lines were in sight, which the scrolling keys need. */
export const frame = (model: Model.Model, size: Size, now: number): Array<StyledLine> => {
  const columns = Math.max(1, size.columns - 2)
  const [above, below] = [header(model, columns, now), footer(model, columns)]
  const rows = Math.max(1, size.rows - above.length - below.length - 2)
  model.height = Math.max(1, rows - 1)
  const { lines, place } = body(model, { columns, rows }, now)
  const filled = Array.from({ length: rows }, (_, at) => lines[at] ?? [])
  return [...above, rule(columns), ...filled, rule(columns, place), ...below]
    .slice(-size.rows)
    .map((line) => [[" "], ...clip(line, size.columns - 2)])
}
