/** The script front end: a `.js` file in Claude Code's workflow dialect, as a core `Workflow`. */
import { AgentFailed, BudgetExceeded, type Engine, phase, StepFailed, Workflow, WorkflowFailed } from "@convoke/core"
import { AgentTypes, describe } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { resolve } from "node:path"
import { once, shownPath } from "../../host/Files.ts"
import { Place } from "../../host/Place.ts"
import { formatFinding, type Rejected, rejectFor } from "../../host/Rejected.ts"
import { agentTypes } from "../../project/AgentTypes.ts"
import type { Loaded, WorkflowFile } from "../FrontEnd.ts"
import { interpret } from "./Interpret.ts"
import { schemaCompiler } from "./JsonSchema.ts"
import { type Sandbox, sandboxLayer, type SandboxLimits } from "./sandbox/Sandbox.ts"
import { findWorkflow, scanWorkflows } from "./SavedWorkflows.ts"
import { type Child, explain, ScriptThrew, type SharedByScripts } from "./ScriptRun.ts"
import { compile, type Compiled } from "./syntax/Compile.ts"
import { alwaysIsolates } from "./syntax/Isolates.ts"
import { parseScript, readScript } from "./syntax/Parse.ts"

/** A script, and what it may call and use. */
export interface ScriptSource extends WorkflowFile {
  /** The built-in workflows that the script may call by name. */
  readonly builtins?: ReadonlyArray<Workflow.Any> | undefined
  /** By default 512 MB and 10 s. */
  readonly limits?: Partial<SandboxLimits> | undefined
}

type Args = Schema.Json | undefined
type Builtins = ReadonlyMap<string, Workflow.Any>

const LIMITS: SandboxLimits = { memoryMb: 512, cpuMs: 10_000 }

const failure = (message: string): ScriptThrew => new ScriptThrew({ thrown: { name: "Error", message } })

const noGrandchild: Child = () =>
  Effect.fail(failure("A workflow that another one called cannot call workflow(). Call both from the first."))

/** Callers often have only text to give, so text that holds a JSON object stands for that object. */
const topLevelArgs = (args: Args): Args =>
  Predicate.isString(args) && args.trimStart().startsWith("{")
    ? Result.getOrElse(
        Result.try((): Schema.Json => JSON.parse(args)),
        () => args,
      )
    : args

const fromBuiltin = (error: unknown): ScriptThrew => {
  const reported = error instanceof AgentFailed || error instanceof BudgetExceeded || error instanceof StepFailed
  return new ScriptThrew({ thrown: { name: "Error", message: describe(error), reported } })
}

const runBuiltin = (workflow: Workflow.Any, args: Args, title: string | undefined): ReturnType<Child> =>
  Result.match(workflow.bind(args), {
    onFailure: (why) => Effect.fail(failure(`The args of workflow "${workflow.name}" are not valid: ${why}`)),
    onSuccess: (run) => Effect.mapError(title === undefined ? run : phase(title)(run), fromBuiltin),
  })

/** One attempt. Child scripts and agent types are read when first needed, and afresh for the next attempt. */
const attempt = (
  path: string,
  place: Place,
  script: Compiled,
  builtins: Builtins,
  args: Args,
): Effect.Effect<Args, WorkflowFailed, Engine | Sandbox> => {
  const shared: SharedByScripts = { compileSchema: schemaCompiler() }
  const saved = once(() => scanWorkflows(place, path))
  const typesFor = once((at: string) => agentTypes(place, at))
  const scriptAt = once((at: string) => Result.map(readScript(shownPath(place, at), at), compile))

  const child: Child = (target, args, phase) => {
    const runAt = (at: string): ReturnType<Child> =>
      Result.match(scriptAt(at), {
        onFailure: (findings) => Effect.fail(failure(findings.map(formatFinding).join("\n"))),
        onSuccess: (script) =>
          Effect.provideService(
            interpret({ script, args, phase, shared, child: noGrandchild }),
            AgentTypes,
            typesFor(at),
          ),
      })
    if (Predicate.isObject(target) && Predicate.isString(target.scriptPath)) {
      return runAt(resolve(place.folder, target.scriptPath))
    }
    if (!Predicate.isString(target)) return Effect.fail(failure("workflow() takes a name, or { scriptPath }."))
    const found = findWorkflow(saved(), target, [...builtins.keys()])
    if (Result.isSuccess(found)) return runAt(found.success.path)
    const builtin = builtins.get(target)
    return builtin === undefined ? Effect.fail(failure(found.failure)) : runBuiltin(builtin, args, phase)
  }

  return interpret({ script, args: topLevelArgs(args), phase: undefined, shared, child }).pipe(
    Effect.provideService(AgentTypes, typesFor(path)),
    Effect.mapError(({ thrown }) => new WorkflowFailed({ message: `${thrown.site}: ${explain(shared, thrown)}` })),
  )
}

/** Checks a script and makes it a workflow. Args that are text holding a JSON object reach it as that object. */
export const loadScript = Effect.fnUntraced(function* (
  input: ScriptSource,
): Effect.fn.Return<Workflow.Any & Pick<Loaded, "needsRepository">, Rejected, Place> {
  const place = yield* Place
  const parsed = parseScript(input.file, input.source)
  if (Result.isFailure(parsed)) return yield* rejectFor(parsed.failure)
  const script = compile(parsed.success)

  const builtins = new Map((script.nests ? input.builtins : [])?.map((builtin) => [builtin.name, builtin]))

  const { name, description, phases } = parsed.success.meta
  const workflow = Workflow.make({
    name,
    description,
    phases,
    layer: Layer.mergeAll(
      sandboxLayer({ ...LIMITS, ...input.limits }),
      ...Array.from(builtins.values(), ({ layer }) => layer),
    ),
    run: (args: Args) => attempt(input.path, place, script, builtins, args),
  })
  return { ...workflow, needsRepository: alwaysIsolates(parsed.success.tree) }
})
