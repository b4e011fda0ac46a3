/** What it takes to be a tool. Permissions, reporting and the bound on output are the toolbox's job. */
import type { BackendError, CustomTool, Media } from "@convoke/core/engine"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import type { JsonSchema } from "effect/JsonSchema"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { Env } from "../host/Place.ts"
import type { Asker, JudgedPaths } from "../permissions/rules/Decision.ts"
import type { ToolDefinition } from "./Tool.ts"

/** The most that a tool should give the model at once, in characters. */
export const MAX_OUTPUT = 30_000

/** A tool could not do what it was asked. The message goes to the model, and says what to try instead. */
export class ToolFailed extends Data.TaggedError("ToolFailed")<{ readonly message: string }> {}

/** Text, with the images and PDFs that follow it. */
export interface Shown {
  readonly output: string
  readonly media: ReadonlyArray<Media>
}

/** A tool's output. A `BackendError` is the engine's to handle, and the tool use is then made again. */
export type ToolWork = Effect.Effect<string | Shown, ToolFailed | BackendError>

/** Gives the command that runs `argv` for an agent in the operating system's sandbox, if there is one. */
export type Confine = (argv: ReadonlyArray<string>, asker: Asker) => Effect.Effect<ReadonlyArray<string>, ToolFailed>

/** The agent that a tool works for. */
export interface ToolContext {
  readonly asker: Asker
  /** The paths that were judged for this tool use. A tool acts on these, and never resolves its input again. */
  readonly paths: JudgedPaths
  /** The version that each file to be written had when the tool use was checked. */
  readonly versions: ReadonlyMap<string, string>
  readonly confine: Confine | undefined
  /** The variables that the settings add for commands. */
  readonly env?: Env | undefined
}

/** A tool that runs in this process. */
export interface LocalTool {
  readonly definition: ToolDefinition
  /** Its server says that it only reads. That spares later calls on a resume, and grants no permission. */
  readonly readOnlyHint?: boolean | undefined
  /** Checks the input, and gives the tool use. */
  readonly prepare: (input: Schema.Json) => Result.Result<(agent: ToolContext) => ToolWork, ToolFailed>
}

/** A tool without its code. One schema describes its input to the model and checks it. */
interface Spec<Input> {
  readonly name: string
  readonly description: string
  readonly input: Schema.Decoder<Input>
}

/** The code of the tool with that spec. */
export type ToolRun<S extends Spec<unknown>> = (input: S["input"]["Type"], agent: ToolContext) => ToolWork

export const localTool = <Input>(spec: Spec<Input>, run: (input: Input, agent: ToolContext) => ToolWork): LocalTool => {
  let parameters: JsonSchema | undefined
  return {
    definition: {
      name: spec.name,
      description: spec.description,
      get parameters() {
        return (parameters ??= Schema.toJsonSchemaDocument(spec.input).schema)
      },
    },
    prepare: (input) =>
      Result.mapBoth(Schema.decodeResult(spec.input)(input), {
        onFailure: ({ message }) => new ToolFailed({ message: `The input of ${spec.name} is not valid. ${message}` }),
        onSuccess: (decoded) => (agent: ToolContext) => Effect.suspend(() => run(decoded, agent)),
      }),
  }
}

/** A tool of the workflow's own, which checks its input as it runs. */
export const fromCustom = ({ name, description, parameters, run }: CustomTool): LocalTool => ({
  definition: { name, description, parameters },
  prepare: (input) =>
    Result.succeed(() =>
      Effect.flatMap(run(input), ({ output, failed }) => (failed ? toolFailure(output) : Effect.succeed(output))),
    ),
})

/** A failure with this message, or with that of an error. */
export const toolFailure = (cause: unknown): ToolFailed =>
  cause instanceof ToolFailed
    ? cause
    : new ToolFailed({ message: cause instanceof Error ? cause.message : String(cause) })

/** Runs code that uses the file system and may throw. */
export const attempt = <A>(work: () => A): Effect.Effect<A, ToolFailed> => Effect.try({ try: work, catch: toolFailure })
