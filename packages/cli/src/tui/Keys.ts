/** What each key does. One table drives both the keys and the line of hints, so the two cannot disagree. */
import { type Control, RunState } from "@convoke/core/engine"
import { report, type Summary } from "@convoke/runtime"
import { higherCeilings } from "../reports/Ceilings.ts"
import { flagsOf } from "../supervise/Detach.ts"
import { oneLine } from "../terminal/Text.ts"
import * as Model from "./Model.ts"

/** A key by its name, such as `up`, `x` or `ctrl-c`, and the text that it types. Pasted text is named `paste`. */
export interface Key {
  readonly name: string
  readonly text: string
}

type Result = Model.Action | "quit" | void

/** A key that works on the page in sight. */
export type Binding = readonly [key: string, hint: string, run: () => Result]

const ALIASES: Readonly<Record<string, string>> = { right: "enter", left: "esc", k: "up", j: "down" }
const FILTERS = ["running", "waiting", "queued", "failed", "stopped", "done"] as const

const ask = (model: Model.Model, text: string, ...choices: Model.Dialog["choices"]): void =>
  void (model.dialog = { text, choices })

const control = (run: string, request: Control): Model.Action => ({ do: "control", run, control: request })

const runKeys = (
  model: Model.Model,
  { run, status, paused }: Pick<Summary, "run" | "status"> & { readonly paused?: boolean },
  canStop: boolean,
): Array<Binding | false> => {
  const resume = (): Result => {
    const ceilings = model.run ? higherCeilings(report(run, model.run.state), model.run.state) : {}
    const action = { do: "resume", run, ceilings } as const
    const flags = flagsOf(ceilings).join(" ")
    if (paused && flags === "") return action
    ask(model, `Resume run ${run}${flags && ` with ${flags}`}? It pays for what is left.`, ["y", "resume", action])
  }
  const stop = (): void =>
    ask(model, `Stop run ${run} now? Its agents keep their turns so far.`, [
      "y",
      "stop",
      control(run, { _tag: "Stop" }),
    ])
  const save = (): void =>
    ask(
      model,
      "Save this run's workflow, to run it by name?",
      ["p", "in this project", { do: "save", run, user: false }],
      ["u", "for you, in every project", { do: "save", run, user: true }],
    )
  const isRunning = status === "running"
  return [
    isRunning && ["p", paused ? "resume" : "pause", () => control(run, { _tag: paused ? "Continue" : "Pause" })],
    !isRunning && status !== "completed" && ["p", "resume", resume],
    isRunning && canStop && ["x", "stop", stop],
    ["s", "save", save],
  ]
}

const callKeys = (model: Model.Model, run: string, call: RunState.CallState | undefined): Array<Binding | false> => {
  if (call === undefined || !RunState.isOpen(call)) return []
  const confirm = (verb: string, effect: string, _tag: "Skip" | "Retry") => (): void =>
    ask(model, `${verb} "${oneLine(call.label, 40)}"? ${effect}`, [
      "y",
      verb.toLowerCase(),
      control(run, { _tag, call: call.id }),
    ])
  return [
    ["x", "stop", confirm("Stop", "The run goes on without its answer.", "Skip")],
    call.status !== "queued" && call.kind !== "ask" && ["r", "restart", confirm("Restart", "It starts over.", "Retry")],
  ]
}

/** Goes to the next status that any call has, and from the last back to all. */
const nextFilter = (page: Model.PageOf<"calls">, run: Model.OpenRun): void => {
  const present = new Set(Model.groupOf(page, run).calls.map(({ status }) => status))
  page.filter = FILTERS.slice(FILTERS.findIndex((one) => one === page.filter) + 1).find((one) => present.has(one))
  page.at = 0
}

const requestKeys = (model: Model.Model, page: Model.PageOf<"request">, run: string): Array<Binding> => {
  const { call, asking } = page
  if (asking === undefined) {
    return [["enter", "send", () => (page.typed.trim() ? { do: "answer", run, call, text: page.typed } : undefined)]]
  }
  const decide = (value: boolean | "run") => (): Result => {
    Model.back(model)
    return control(run, { _tag: "Reply", call, value, askedAt: asking.at })
  }
  return [
    ["y", "permit once", decide(true)],
    ["r", "allow for this run", decide("run")],
    ["n", "deny", decide(false)],
  ]
}

const trustKeys = (model: Model.Model, { resume, grants }: Model.PageOf<"trust">): Array<Binding> => {
  const decide = (given: boolean) => (): Result => {
    Model.back(model)
    return { ...resume, trust: { grants, given } }
  }
  // Neither key is `y`: the user has just pressed that, and a second press must not grant trust.
  return [
    ["t", "trust these once, and resume", decide(true)],
    ["w", "resume without them", decide(false)],
  ]
}

const pageKeys = (model: Model.Model, page: Model.Page, run: Model.OpenRun): Array<Binding | false> => {
  switch (page.kind) {
    case "phases": {
      const group = Model.groupsIn(page, run).chosen!.key
      return [
        ["enter", "open", () => Model.open(model, { kind: "calls", group, filter: undefined })],
        ["o", "output", () => Model.open(model, { kind: "outcome" })],
        ["d", "diff", () => ({ do: "diff", run: run.id })],
      ]
    }
    case "calls": {
      const { chosen } = Model.callsIn(page, run)
      const show = (call: RunState.CallState): void =>
        Model.open(model, { kind: "call", call: call.id, expanded: false }, RunState.isOpen(call) ? Infinity : 0)
      return [
        chosen !== undefined && ["enter", "open", () => show(chosen)],
        ["f", "filter", () => nextFilter(page, run)],
        ...callKeys(model, run.id, chosen),
        chosen !== undefined && ["d", "diff", () => ({ do: "diff", run: run.id, call: chosen.id })],
      ]
    }
    case "call":
      return [
        ["enter", page.expanded ? "less" : "more", () => void (page.expanded = !page.expanded)],
        ...callKeys(model, run.id, run.state.calls.get(page.call)),
        ["d", "diff", () => ({ do: "diff", run: run.id, call: page.call })],
      ]
    default:
      return []
  }
}

/** The keys that work now, except those that move the cursor. The most specific come first. */
export const bindings = (model: Model.Model): Array<Binding> => {
  const { run, dialog } = model
  const page = Model.current(model)
  const quit: Binding = ["q", "quit", () => "quit"]
  if (dialog) {
    const choices = dialog.choices.map(([key, label, action]): Binding => [key, label, () => action])
    return [...choices, ["esc", "cancel", () => {}]]
  }
  const back: Binding = ["esc", "back", () => Model.back(model)]
  if (page.kind === "trust") return [...trustKeys(model, page), back]
  if (page.kind === "answered") return [back]
  if (run === undefined) {
    const { chosen } = Model.runsIn(page, model)
    if (chosen === undefined) return [quit]
    const enter: Binding = ["enter", "open", () => Model.openRun(model, chosen.run)]
    return [enter, ...runKeys(model, chosen, true), quit].filter((binding) => binding !== false)
  }
  if (page.kind === "request") return [...requestKeys(model, page, run.id), back]
  if (run.state.started === undefined) return [back, quit]
  const [request] = run.digest.requests
  const all: Array<Binding | false> = [
    request !== undefined && ["a", "answer", () => Model.openRequest(model, request)],
    ...pageKeys(model, page, run),
    back,
    ...runKeys(model, { ...run.state, run: run.id }, page.kind === "phases" || page.kind === "outcome"),
    quit,
  ]
  return all.filter((binding) => binding !== false)
}

const move = (page: Model.Page, by: number): void => {
  if (page.kind === "runs" || page.kind === "phases" || page.kind === "calls") {
    page.at = Math.max(0, page.at + by)
    page.key = undefined
    return
  }
  const top = Math.max(0, Math.min(page.top, page.lastTop) + by)
  page.top = by > 0 && top >= page.lastTop ? Infinity : top
}

/** Gives whether the key was for the answer that is being typed. */
const edit = (page: Model.PageOf<"request">, { name, text }: Key): boolean => {
  if (name === "backspace") page.typed = page.typed.replace(/.$/su, "")
  else if (name === "ctrl-u") page.typed = ""
  else if (text !== "") page.typed += text
  else return name === "left" || name === "right"
  return true
}

/** Applies a key to the model, and gives what else it asks for. */
export const press = (model: Model.Model, key: Key): Result => {
  if (key.name === "ctrl-c") return "quit"
  const page = Model.current(model)
  const { dialog, height } = model
  const available = bindings(model)
  model.notice = model.dialog = undefined
  if (page.kind === "request" && page.asking === undefined && edit(page, key)) return
  const name = Object.hasOwn(ALIASES, key.name) ? ALIASES[key.name]! : key.name
  const far = Number.MAX_SAFE_INTEGER
  const steps = new Map(Object.entries({ up: -1, down: 1, pageup: -height, pagedown: height, home: -far, end: far }))
  if (dialog === undefined && steps.has(name)) return move(page, steps.get(name)!)
  return available.find(([bound]) => bound === name)?.[2]()
}
