/** The workflow behind `convoke do`: an agent looks at the project, writes a workflow, and repairs it until it passes. */
import { agent, log, phase, step, Workflow, WorkflowFailed } from "@convoke/core"
import { asData } from "@convoke/core/patterns"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { join } from "node:path"
import { checkedConfig } from "../../backends/ConfigRules.ts"
import { kindsFor } from "../../backends/Kinds.ts"
import { Place } from "../../host/Place.ts"
import { listAgentTypes } from "../../project/AgentTypes.ts"
import { blocks } from "../../workflows/builtin/Markdown.ts"
import { listWorkflows } from "../../workflows/ListWorkflows.ts"
import { fileKindOf } from "../../workflows/Locate.ts"
import { Vetted, vet } from "./Vet.ts"
import { GUIDE, shipped } from "./WorkflowFiles.ts"

const MAX_REPAIRS = 3
const MAX_RESULT_LENGTH = 50_000

/** What the user wants. It is the run's args, so a resume has it. */
const AuthorRequest = Schema.Struct({
  task: Schema.String,
  /** The args that the workflow will get. */
  args: Schema.optional(Schema.Json),
  /** The absolute path of the file to write, if the workflow is not to be run. */
  out: Schema.optional(Schema.String),
  /** A workflow to start from. */
  from: Schema.optional(Schema.Struct({ source: Schema.String, isTask: Schema.Boolean })),
  /** With `--auto`: the workflows that have run so far. */
  earlier: Schema.optional(
    Schema.Array(Schema.Struct({ name: Schema.String, status: Schema.String, result: Schema.Json })),
  ),
  /** The run's limits and permissions, in words. */
  limits: Schema.String,
})
export type AuthorRequest = typeof AuthorRequest.Type

const Answer = Schema.Struct({
  decision: Schema.Literals(["workflow", "agent", "decline", "done"]),
  reason: Schema.String.annotate({ description: "For the user, in a sentence or two: the shape and why, or why not" }),
  script: Schema.optionalKey(Schema.String.annotate({ description: 'For "workflow": the whole text of the file' })),
  prompt: Schema.optionalKey(
    Schema.String.annotate({ description: 'For "agent": all that the one agent needs to know' }),
  ),
})
type Answer = typeof Answer.Type

/** What comes of authoring. `source` is there unless the agent declined, or found nothing left to do. */
export interface Authored {
  readonly decision: Answer["decision"]
  readonly reason: string
  readonly source?: string
  readonly isTask: boolean
  /** Major findings that the repairs left. */
  readonly doubts: ReadonlyArray<string>
}

/** What is really there for a workflow to name. */
const survey = Effect.gen(function* () {
  const [place, config] = [yield* Place, yield* checkedConfig]
  const ready = yield* Effect.filter(kindsFor(config), (kind) => Effect.map(kind.probe(place), ({ usable }) => usable))
  return {
    backends: ready.map(({ name }) => name),
    aliases: Object.keys(config.aliases ?? {}),
    tiers: config.tiers,
    agentTypes: listAgentTypes(place).map(({ name, description, type: { model, effort, tools } }) => ({
      name,
      description,
      model,
      effort,
      tools,
    })),
    workflows: listWorkflows(place).workflows.map(({ name, description }) => ({ name, description })),
  }
})

const choices = ({ out, from, earlier }: AuthorRequest, isTask: boolean): string =>
  [
    "Decide on one of these:",
    `- "workflow": give the whole ${isTask ? "task file (not a script)" : "script"} in \`script\`, with no code fence around it.`,
    out === undefined && !from && '- "agent": one agent would do. Give its `prompt`, which must stand alone.',
    '- "decline": the request is too unclear to act on, or cannot or should not be done. Say what is needed.',
    earlier?.length && '- "done": the workflows so far have finished the job. Sum up in `reason`.',
    earlier &&
      "Another workflow can follow this one and be written from its result. Where a later part depends on what is " +
        "found, such as changes on an investigation, write only the next part.",
  ]
    .filter(Boolean)
    .join("\n")

const briefFor = (request: AuthorRequest, isTask: boolean, available: string): string => {
  const { task, args, from, earlier = [], limits } = request
  const results = earlier.map((it) => ({
    ...it,
    result: JSON.stringify(it.result).slice(0, MAX_RESULT_LENGTH).toWellFormed(),
  }))
  return blocks(
    "Write a Convoke workflow for this request. Look at the project only as far as you need to design it. Do not do the job yourself.",
    `The request:\n${task}`,
    args === undefined ? "It gets no args, so write in what it needs." : `Its \`args\` will be:\n${asData(args)}`,
    `Its limits: ${limits}`,
    `Name no backend, agent type or workflow but these:\n${asData(available)}`,
    from && `Revise this workflow, and keep what the request leaves alone:\n${asData(from.source)}`,
    results[0] && `These workflows have run for the request already:\n${asData(results)}`,
    choices(request, isTask),
  )
}

const oneAgent = (prompt: string, task: string): string => `export const meta = {
  name: "one-agent",
  description: ${JSON.stringify(task.trim().split("\n", 1)[0]!.slice(0, 200).toWellFormed())},
}

const answer = await agent(${JSON.stringify(prompt).replaceAll(/\p{Cc}/gu, " ")}, { label: "the task" })
if (answer === null) throw new Error("The agent failed.")
return answer
`

const sourceOf = ({ decision, script = "", prompt }: Answer, { task }: AuthorRequest, isTask: boolean): string =>
  decision === "agent" && !isTask
    ? oneAgent(prompt?.trim() || task, task)
    : `${script.trim().replace(/^```\w*\r?\n(.*)\n```$/s, "$1")}\n`

/** Writes a workflow. It fails, with its last draft, if that still has a fault after the repairs. */
export const author = Workflow.make({
  name: "author",
  description: "Write a workflow for a request, and repair it until it passes its checks",
  phases: ["Design", "Repair"],
  args: AuthorRequest,
  run: Effect.fnUntraced(function* (request) {
    const isTask = request.out === undefined ? request.from?.isTask === true : fileKindOf(request.out) === "task"
    const path = request.out ?? join((yield* Place).folder, isTask ? "draft.task.md" : "draft.js")
    const available = yield* step(
      "survey",
      Effect.map(survey, (found) => JSON.stringify(found)),
      {
        schema: Schema.String,
        readOnly: true,
        simulated: "{}",
      },
    )
    const brief = briefFor(request, isTask, available)
    const role = {
      schema: Answer,
      readOnly: true,
      suggestedModel: "opus",
      agentType: { name: "author", instructions: shipped(GUIDE) },
    }

    let answer = yield* agent(brief, { ...role, label: "design" }).pipe(phase("Design"))
    for (let repairs = 1; ; repairs++) {
      const { decision, reason } = answer
      if (decision === "decline" || decision === "done") return { decision, reason, isTask, doubts: [] } as Authored
      const source = sourceOf(answer, request, isTask)
      const draft = { source, path, args: request.args, isForLater: request.out !== undefined }
      const { faults, doubts } = yield* step(`check draft ${repairs}`, vet(draft), {
        schema: Vetted,
        input: source,
        readOnly: true,
        simulated: { faults: [], doubts: [] },
      })
      const authored: Authored = { decision, reason, source, isTask, doubts }
      if (faults.length === 0 && (doubts.length === 0 || repairs > MAX_REPAIRS)) return authored
      if (repairs > MAX_REPAIRS) {
        const message = `The workflow still has faults after ${MAX_REPAIRS} repairs:\n${faults.join("\n")}`
        return yield* new WorkflowFailed({ message, result: { ...authored } })
      }
      yield* log(`Draft ${repairs} goes back for repair: ${[...faults, ...doubts][0]}`)
      const repair = `Your last draft is below, with what Convoke found in it. Put each of those right, and give the whole file again.
If a finding that is not a blocker is wrong, put \`// convoke-ignore RULE: reason\` above its statement.
${asData(source)}\n${asData([...faults, ...doubts].join("\n"))}`
      answer = yield* agent(`${brief}\n\n${repair}`, { ...role, label: `repair ${repairs}` }).pipe(phase("Repair"))
    }
  }),
})
