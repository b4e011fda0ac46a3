/** The tools of an in-process agent, behind the permission check. */
import type { Entry, Monitor } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { inputToRun } from "../permissions/Decide.ts"
import { type Asker, type Grant, type Refusal, refuse } from "../permissions/rules/Decision.ts"
import { whyWithheld } from "../permissions/rules/Limits.ts"
import { makeSeenFiles } from "../permissions/SeenFiles.ts"
import type { HookedUse } from "../project/AgentHooks.ts"
import { afterUse, type Briefing, judgeUse, NO_BRIEFING } from "../project/Briefing.ts"
import { bash } from "./Bash.ts"
import { editFile, writeFile } from "./Edit.ts"
import { fromResponse, toResponse } from "./HookShapes.ts"
import {
  type Confine,
  localTool,
  type LocalTool,
  MAX_OUTPUT,
  type ToolFailed,
  toolFailure,
  type ToolWork,
} from "./LocalTool.ts"
import { read } from "./Read.ts"
import { glob, grep } from "./Search.ts"
import * as Spec from "./Specs.ts"
import type { Toolbox, ToolResult } from "./Tool.ts"
import { webFetch } from "./WebFetch.ts"

/** To add a tool, give it a spec and list it here. Unless `decide` knows it, it needs an allow rule. */
const BUILTINS: ReadonlyArray<LocalTool> = [
  localTool(Spec.Read, read),
  localTool(Spec.Glob, glob),
  localTool(Spec.Grep, grep),
  localTool(Spec.Edit, editFile),
  localTool(Spec.Write, writeFile),
  localTool(Spec.Bash, bash),
  localTool(Spec.WebFetch, webFetch),
]

/** Half of a surrogate pair, which any cut can leave, is not valid in a request. */
export const bounded = (output: string): string =>
  (output.length <= MAX_OUTPUT
    ? output
    : `${output.slice(0, MAX_OUTPUT / 2)}\n[Output left out here.]\n${output.slice(-MAX_OUTPUT / 2)}`
  ).toWellFormed()

/** A tool use, checked and ready to be reported and run. */
interface Plan {
  readonly writes: boolean
  readonly work: ToolWork
  /** Once the work is over: what it showed the agent. */
  readonly memo?: () => Schema.Json | undefined
  /** For a use that is permitted. Its input is as the hooks left it. */
  readonly granted?: Pick<HookedUse, "input"> & Pick<Grant, "paths"> & { readonly notes: ReadonlyArray<string> }
}

interface Options {
  /** The tools that depend on the agent's provider or its project. */
  readonly extra?: ReadonlyArray<LocalTool>
  readonly confine?: Confine
  readonly briefing?: Briefing
  /** The conversation that the agent goes on from. */
  readonly earlier?: ReadonlyArray<Entry> | undefined
}

/** The tools of one agent call. */
export const makeToolbox = (
  limits: Asker,
  monitor: Monitor,
  { extra = [], confine, earlier, briefing = NO_BRIEFING }: Options,
): Toolbox => {
  const seen = makeSeenFiles(limits.place, earlier)
  const usual = { ...limits, knows: seen.knows, owns: seen.owns }
  const given = [...BUILTINS, ...extra].filter(({ definition }) => whyWithheld(usual, definition.name) === undefined)

  const denial = (tool: string, input: Schema.Json, { reason, allow }: Refusal): Plan => ({
    writes: false,
    work: Effect.suspend(() => {
      monitor.denied({ tool, input, allow })
      const advice = "If nothing permitted will do instead, say in your answer what you could not do."
      return toolFailure(`Permission denied. ${reason} ${advice}`)
    }),
  })

  const plan = Effect.fnUntraced(
    function* ({ id, tool, input }: HookedUse): Effect.fn.Return<Plan, ToolFailed> {
      const found = given.find(({ definition }) => definition.name === tool)
      if (!found) return denial(tool, input, refuse(whyWithheld(usual, tool) ?? `There is no ${tool} tool.`))
      const action = found.prepare(input)
      if (Result.isFailure(action)) return yield* action.failure
      // A check that throws has permitted nothing.
      const decision = yield* Effect.catchDefect(judgeUse(briefing, usual, monitor, { id, tool, input }), toolFailure)
      if (!decision.allowed) return denial(tool, decision.input, decision)
      const { writes, asker, paths } = decision
      const permitted =
        decision.additions || decision.input !== input
          ? yield* Effect.fromResult(found.prepare(inputToRun(decision.input, decision)))
          : action.success
      let memo: Schema.Json | undefined
      const work = Effect.acquireUseRelease(
        Effect.suspend(() => Effect.fromResult(Result.mapError(seen.begin(paths), toolFailure))),
        ({ versions }) => permitted({ asker, paths, versions, confine, env: briefing.env }),
        ({ end }, exit) => Effect.sync(() => (memo = end(Exit.isSuccess(exit)))),
      )
      return { writes: writes && !found.readOnlyHint, work, memo: () => memo, granted: decision }
    },
    Effect.catch((failed) => Effect.succeed<Plan>({ writes: false, work: Effect.fail(failed) })),
  )

  /** Runs the hooks that follow a use, and adds to its result what they and the project have to say. */
  const withNotes = Effect.fnUntraced(function* (use: HookedUse, granted: Plan["granted"], result: ToolResult) {
    if (granted === undefined) return result
    const { failed } = result
    const response = () => (failed ? result.output : toResponse(use, result.output))
    const after = yield* afterUse(briefing, use, { paths: granted.paths, failed, response })
    // A hook that replaces a result may be hiding it.
    const media = after.output === undefined ? result.media : undefined
    const output = after.output === undefined ? result.output : bounded(fromResponse(after.output))
    const notes = [...granted.notes, ...after.notes].map((note) => `<system-reminder>\n${note}\n</system-reminder>`)
    return { failed, output: [output, ...notes].join("\n\n"), ...(media && { media }) }
  })

  const run = Effect.fnUntraced(function* (id: string, tool: string, asked: Schema.Json) {
    const { writes, work, memo, granted } = yield* plan({ id, tool, input: asked })
    const input = granted?.input ?? asked
    const result = work.pipe(
      Effect.map((given) => (typeof given === "string" ? { output: given } : given)),
      Effect.map((it): ToolResult => ({
        ...it,
        output: tool === "Skill" ? it.output : bounded(it.output),
        failed: false,
      })),
      Effect.catchTag("ToolFailed", ({ message }) => Effect.succeed({ output: bounded(message), failed: true })),
      Effect.flatMap((it) => withNotes({ id, tool, input }, granted, it)),
    )
    return yield* monitor.toolStarted({ id, tool, input, writes }).pipe(
      Effect.andThen(result),
      Effect.onExit((exit) =>
        Effect.sync(() => {
          if (!Exit.isSuccess(exit)) return monitor.toolEnded(id, "[Interrupted.]", true, { cutShort: true })
          const { output, failed, media } = exit.value
          monitor.toolEnded(id, output, failed, { memo: memo?.(), media })
        }),
      ),
    )
  })

  return { definitions: given.map(({ definition }) => definition), run }
}
