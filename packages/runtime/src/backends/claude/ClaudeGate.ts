/** Puts each tool use of the CLI to Convoke's own permission rules, so that its settings files can only narrow them. */
import type { Monitor } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { dirname } from "node:path"
import { escapeGlob, realPath } from "../../host/Paths.ts"
import { shellLine } from "../../host/ShellLine.ts"
import { inputToRun } from "../../permissions/Decide.ts"
import { isolationOf } from "../../permissions/Isolation.ts"
import { alsoAllowing, type Asker, type Grant } from "../../permissions/rules/Decision.ts"
import { nameGlobs, secretsBelow } from "../../permissions/Secrets.ts"
import { makeSeenFiles, type OpenUses, openUses } from "../../permissions/SeenFiles.ts"
import { afterUse, type Briefing, type Judged, judgeUse } from "../../project/Briefing.ts"
import type { Confine, ToolFailed } from "../../tools/LocalTool.ts"
import { sessionIn } from "../kit/StoredSession.ts"
import type { Addendum, ToolCall, ToolOutcome, ToolVerdict } from "./ClaudeProtocol.ts"
import type { MayHaveWritten } from "./SessionLog.ts"

type Granted = Grant & Judged

export interface Gate {
  /** Judges and reports a tool use. */
  readonly start: (call: ToolCall) => Effect.Effect<ToolVerdict>
  /** Runs the hooks that follow a tool use. */
  readonly after: (outcome: ToolOutcome) => Effect.Effect<Addendum>
  /** Notes that the CLI has given a tool's result, and gives the `memo` to store with that. */
  readonly end: OpenUses["end"]
  /** The process has gone, so none of its tools is still writing. */
  readonly endAll: () => void
  readonly mayHaveWritten: MayHaveWritten
}

/**
 * The CLI puts a large output in a file outside the working folder, under a random name that it tells the model. A
 * shell could find those of other conversations with a wildcard, so only Read and Grep reach them.
 */
const withOwnOutputs = (asker: Asker, { tool_name, transcript_path }: ToolCall): Asker => {
  if (!transcript_path || (tool_name !== "Read" && tool_name !== "Grep")) return asker
  const rule = `Read(/${escapeGlob(realPath(dirname(transcript_path)))}/*/tool-results/*)`
  return alsoAllowing(asker, [rule])
}

/** The input with which a granted tool leaves secrets out, and an isolated agent's command stays in its worktree. */
const guardedInput = Effect.fnUntraced(function* (
  tool: string,
  granted: Granted,
  confine: Confine,
): Effect.fn.Return<Schema.Json, ToolFailed> {
  const { asker, paths, writes } = granted
  const input = inputToRun(granted.input, granted) as Record<string, Schema.Json>
  if (tool === "Grep") {
    // The CLI splits `glob` at spaces, and gives each part to ripgrep.
    const globs = nameGlobs(paths.read.flatMap((top) => secretsBelow(asker, top))).map((name) => `!${name}`)
    return globs.length === 0 ? input : { ...input, glob: [input.glob, ...globs].filter(Predicate.isString).join(" ") }
  }
  if (tool !== "Bash" || !writes || isolationOf(asker) === undefined) return input
  const command = input.command as string
  const shell = ["bash", "--norc", "-c", command]
  const argv = yield* confine(shell, asker)
  if (argv === shell) return input
  // Nothing after `exec` runs. The command is repeated there for the CLI's own deny rules, such as managed ones, to see.
  return { ...input, command: `exec ${shellLine(argv)} || exit\n${command}` }
})

/** The gate of one agent. */
export const makeGate = (limits: Asker, monitor: Monitor, confine: Confine, briefing: Briefing): Gate => {
  const earlier = monitor.turns?.earlier ?? []
  const seen = makeSeenFiles(limits.place, sessionIn(earlier))
  const uses = openUses(seen)
  const writes = new Set(earlier.flatMap((entry) => (entry._tag === "ToolUse" && entry.writes ? entry.id : [])))
  const running = new Map<string, Granted>()
  const start = Effect.fnUntraced(
    function* (call: ToolCall): Effect.fn.Return<ToolVerdict, ToolFailed> {
      const { tool_use_id: id, tool_name: tool, tool_input: asked } = call
      const asker = withOwnOutputs({ ...limits, knows: seen.knows, owns: seen.owns }, call)
      const decision = yield* judgeUse(briefing, asker, monitor, { id, tool, input: asked })
      const { input } = decision
      if (!decision.allowed) monitor.denied({ tool, input, allow: decision.allow })
      yield* monitor.toolStarted({ id, tool, input, writes: decision.allowed && decision.writes })
      if (!decision.allowed) return { whyNot: decision.reason }
      const guarded = yield* guardedInput(tool, decision, confine)
      running.set(id, decision)
      if (decision.writes) writes.add(id)
      return { whyNot: uses.begin(id, decision.paths), input: guarded === asked ? undefined : guarded }
    },
    Effect.catch(({ message }) => Effect.succeed({ whyNot: message })),
  )
  const after = Effect.fnUntraced(function* (outcome: ToolOutcome): Effect.fn.Return<Addendum> {
    const { tool_use_id: id, tool_name: tool } = outcome
    const granted = running.get(id)
    if (granted === undefined) return { notes: [] }
    running.delete(id)
    const failed = outcome.hook_event_name === "PostToolUseFailure"
    const ending = { paths: granted.paths, failed, response: () => (failed ? outcome.error : outcome.tool_response) }
    const { notes, output } = yield* afterUse(briefing, { id, tool, input: granted.input }, ending)
    return { notes: [...granted.notes, ...notes], output }
  })
  return { start, after, end: uses.end, endAll: uses.endAll, mayHaveWritten: (id) => writes.has(id) }
}
