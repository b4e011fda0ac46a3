/** The pages of text, as opposed to lists: a call's transcript, a run's output, and a request for a person. */
import type { RunEvent } from "@convoke/core/engine"
import { report } from "@convoke/runtime"
import * as Predicate from "effect/Predicate"
import { stripVTControlCharacters } from "node:util"
import { STYLES } from "../reports/DiffLines.ts"
import { linesOf } from "../reports/PatchLines.ts"
import { sampledItems } from "../reports/SampleItems.ts"
import { summaryOf } from "../reports/Summary.ts"
import { transcript } from "../reports/Transcript.ts"
import { commandFor } from "../terminal/Invocation.ts"
import { jsonText, oneLine, plain, valueText } from "../terminal/Text.ts"
import { type StyledLine, type Style, wrap } from "./Layout.ts"
import type { OpenRun, PageOf } from "./Model.ts"

/** A value may be 16 MB long, which nobody scrolls through. */
const MAX_LINES = 2000
const FOLDED_LINES = 5
const MAX_NOTES = 500

const TITLES: Partial<Record<RunEvent["_tag"], Style>> = {
  TryStarted: "dim",
  CallWaiting: "yellow",
  TryFailed: ["bold", "red"],
  ToolDenied: ["bold", "red"],
  AnswerRejected: ["bold", "yellow"],
  ToolStarted: "cyan",
  ToolEnded: "dim",
}

const laidOut = new WeakMap<object, { readonly variant: string; readonly lines: ReadonlyArray<StyledLine> }>()

/** Wraps once for each thing and width, and not for each frame. */
const remembered = (
  owner: object,
  variant: string,
  lay: () => ReadonlyArray<StyledLine>,
): ReadonlyArray<StyledLine> => {
  if (laidOut.get(owner)?.variant !== variant) laidOut.set(owner, { variant, lines: lay() })
  return laidOut.get(owner)!.lines
}

const eventsOf = ({ detail }: OpenRun, call: number): ReadonlyArray<RunEvent> =>
  detail?.call === call ? detail.events : []

/** A call's prompt, tools and answer. What tools take and give is folded, unless the page is expanded. */
export const callText = (
  { call, expanded }: PageOf<"call">,
  run: OpenRun,
  columns: number,
): ReadonlyArray<StyledLine> =>
  eventsOf(run, call).flatMap((event) =>
    remembered(event, `${columns} ${expanded}`, () => {
      const isFolded = !expanded && (event._tag === "ToolStarted" || event._tag === "ToolEnded")
      const limit = isFolded
        ? { most: FOLDED_LINES, more: "  … enter shows more" }
        : { most: MAX_LINES, more: `  … the rest: ${commandFor("show", run.id, String(call))}` }
      return transcript([event]).flatMap((part) =>
        part.startsWith(" ")
          ? wrap(part, columns, limit)
          : wrap(stripVTControlCharacters(part), columns, { style: TITLES[event._tag] ?? "bold" }),
      )
    }),
  )

const section = (title: string, lines: ReadonlyArray<StyledLine>): ReadonlyArray<StyledLine> =>
  lines.length === 0 ? [] : [[[title, "bold"]], ...lines, []]

const NOTE_STYLES = { log: undefined, warning: "yellow", problem: "red" } as const

/** The newest lines of the log, warnings and problems among them. */
export const logText = ({ state }: OpenRun, most: number): Array<StyledLine> =>
  state.notes.slice(-most).map(({ level, text }) => [[oneLine(text, 300), NOTE_STYLES[level]]])

/** A value with its fields under their names, and its text as text. */
const outlineOf = (value: unknown): string => {
  const fields = Predicate.isObjectOrArray(value) ? Object.entries(value) : []
  if (fields.length === 0) return valueText(value)
  const lines = fields.map(([name, field]) => {
    const text = outlineOf(field)
    if (Array.isArray(value)) return `- ${text.replaceAll("\n", "\n  ")}`
    const isShort = !Predicate.isObjectOrArray(field) && !text.includes("\n")
    return `${plain(name)}:${isShort ? ` ${text}` : `\n${text}`.replaceAll("\n", "\n  ")}`
  })
  return lines.join("\n")
}

/** A run's result, summary and log. */
export const outcomeText = (run: OpenRun, columns: number): ReadonlyArray<StyledLine> =>
  remembered(run.digest, `${columns} ${run.edits.unmerged.length} ${run.edits.unfinished.length}`, () => {
    const { id, state } = run
    const more = `… the rest: ${commandFor("show", id)}`
    // The header and the table of phases show the rest.
    const summary = summaryOf(
      { ...report(id, state, run.edits), byPhase: [] },
      state,
      MAX_NOTES,
      (_, text) => text,
    ).slice(1)
    const notes = state.notes.filter(({ level }) => level !== "problem")
    const log = notes
      .slice(-MAX_NOTES)
      .flatMap(({ level, text }) => wrap(plain(text), columns, { style: NOTE_STYLES[level], most: 20 }))
    return [
      ...section("Summary", summary.length === 0 ? [] : wrap(summary.join("\n"), columns, { most: MAX_LINES, more })),
      ...section(
        "Result",
        (state.result ?? null) === null ? [] : wrap(outlineOf(state.result), columns, { most: MAX_LINES, more }),
      ),
      ...sampledItems(state.sample).flatMap(({ title, value, error }) =>
        section(
          title,
          wrap(outlineOf(error ?? value), columns, { most: MAX_LINES, more, style: error ? "red" : undefined }),
        ),
      ),
      ...section("Log", notes.length > MAX_NOTES ? [[[more, "dim"]], ...log] : log),
    ]
  })

/** What a run or a call changed. */
export const diffText = (page: PageOf<"diff">, { id }: OpenRun, columns: number): ReadonlyArray<StyledLine> =>
  remembered(page, `${columns}`, () => {
    const { patch, isCut, warnings } = page.diff
    const rest = `… the rest: ${commandFor("diff", id, ...(page.of === undefined ? [] : [String(page.of)]))}`
    return [
      ...warnings.flatMap((text) => wrap(plain(text), columns, { style: "yellow" })),
      ...linesOf(patch).flatMap(({ kind, text }) => wrap(plain(text), columns, { style: STYLES[kind] })),
      ...(isCut ? wrap(rest, columns, { style: "dim" }) : []),
    ]
  })

/** The whole of a request to a person. It is never cut short, so that nobody approves what they have not seen. */
export const requestText = (page: PageOf<"request">, run: OpenRun, columns: number): ReadonlyArray<StyledLine> => {
  const { asking, call } = page
  const label = plain(run.state.calls.get(call)?.label ?? "")
  const events = eventsOf(run, call)
  return remembered(page, `${columns} ${events.length}`, () => {
    if (asking) {
      const rules = asking.allow.map((rule) => `  ${plain(rule)}`).join("\n")
      return [
        ...section(`Use of ${oneLine(asking.tool)}, by ${oneLine(label)}`, wrap(jsonText(asking.input, 2), columns)),
        ...section("Rules to allow for this run, or always in permissions.allow", wrap(rules, columns)),
      ]
    }
    const { options } = events.findLast((event) => event._tag === "CallRequested") ?? {}
    const schema = Predicate.hasProperty(options, "schema") ? options.schema : undefined
    const shape = schema ? wrap(`The answer must fit ${jsonText(schema)}`, columns, { style: "dim" }) : []
    return [...wrap(label, columns, { style: "bold" }), [], ...shape]
  })
}

/** What the project's own files ask for, in full. */
export const trustText = ({ grants }: PageOf<"trust">, columns: number): ReadonlyArray<StyledLine> =>
  section(
    "This project's own files ask to:",
    grants.flatMap((grant) => wrap(`  ${plain(grant).replaceAll("\n", "\\n")}`, columns)),
  )
