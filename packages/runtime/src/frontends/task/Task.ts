/** The front end for Crewplane's `.task.md` files. */
import { Workflow } from "@convoke/core"
import { SampleSize, SamplesLoops } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as CommandLine from "effect/process/CommandLine"
import { commandBackend } from "../../backends/command/CommandBackend.ts"
import { shownCommand, shownEnvironment } from "../../backends/command/CommandLine.ts"
import type { BackendKind } from "../../backends/kit/BackendKind.ts"
import { IsGated, warningsOfNoFindings } from "../../host/Gated.ts"
import { masking } from "../../host/Masking.ts"
import { escapeGlob, isWithin } from "../../host/Paths.ts"
import { Place } from "../../host/Place.ts"
import { formatFinding, reject, rejectFor } from "../../host/Rejected.ts"
import type { BackendUse, FrontEnd } from "../FrontEnd.ts"
import { analyze, checkRepository, type Task } from "./graph/Analyze.ts"
import { graphOf, planOf } from "./graph/Describe.ts"
import { quote, siteOf } from "./model/Faults.ts"
import type { AgentNode, Provider } from "./model/TaskModel.ts"
import { type Alias, CONFIG_FILE } from "./read/CrewplaneConfig.ts"
import { mockBackend } from "./run/Mock.ts"
import { reportingNodes } from "./run/NodeFindings.ts"
import { readQuotedFiles } from "./run/QuotedFiles.ts"
import { resultFiles } from "./run/ResultFiles.ts"
import { runTask } from "./run/RunTask.ts"
import { makeWorktreeHeads } from "./run/WorktreeHeads.ts"

const SIMULATED = `Answers are simulated: ${CONFIG_FILE} selects the mock invoker, so no agent runs.`

/** What the project's config would have the run start, or read outside the project. */
const trustNeeded = (
  { config: { agents, mock, allowedPaths }, worktrees }: Task,
  providers: ReadonlyArray<Provider>,
  folder: string,
): ReadonlyArray<string> => {
  const commands = providers.flatMap(({ name, model, reasoning }) => {
    const alias = mock ? undefined : agents?.get(name)
    if (alias === undefined) return []
    // A variable such as PATH or NODE_OPTIONS decides what runs as much as the command does.
    const { invocation } = alias
    return ["run", ...shownEnvironment(invocation), shownCommand(invocation, model, reasoning?.text)].join(" ")
  })
  const paths = mock === undefined || isWithin(folder, mock.folder) ? allowedPaths : [...allowedPaths, mock.folder]
  const setups = worktrees.flatMap(({ setup = [] }) =>
    setup.map((argv) => `run in a worktree: ${CommandLine.display(argv)}`),
  )
  return [...new Set([...commands, ...setups, ...paths.map((path) => `read ${path}`)])]
}

const backendsOf = ({ id, group, providers }: AgentNode, backendNames: ReadonlyArray<string>): Array<BackendUse> =>
  providers.map(({ name, model, at }) => ({
    backend: backendNames.includes(name) ? name : undefined,
    model,
    user: `${siteOf(at)}: Node ${quote(id)} has the provider ${quote(name)}.`,
    mayGoUnused: group !== undefined,
  }))

/** Compiles a task file to a workflow, or refuses it with every blocker that it has. */
export const loadTask: FrontEnd = Effect.fnUntraced(function* (file, { run, backendNames, dryRun }) {
  const place = yield* Place
  const { findings, task } = analyze(file, place, { backendNames, dryRun })
  const unfit = dryRun ? [] : yield* checkRepository(task, run)
  const blockers = [...findings, ...unfit].filter(({ severity }) => severity === "blocker")
  if (task === undefined || blockers.length > 0) return yield* rejectFor(blockers)
  if ((yield* SampleSize) !== undefined && !task.nodes.values().some(({ kind }) => kind === "foreach"))
    return yield* reject(`${file.file} has no foreach node, so --sample would run all of it. Try --dry-run instead.`)
  const [gated, reporting] = [yield* IsGated, reportingNodes([...task.nodes.values()])]
  const silent = reporting.size > 0 ? [] : yield* warningsOfNoFindings(file.file, 'Give a node "findings: true".')

  const { name, description, config, repeat, secrets } = task
  const { agents, mock } = config
  const { folder } = place
  const mask = masking(place.env, secrets).hide
  const files = resultFiles(folder, run, dryRun, mask)
  const agentNodes = [...task.nodes.values()].filter((node) => node.kind === "agent")
  const providers = agentNodes.flatMap((node) => node.providers)
  const backendOf =
    (alias: Alias): BackendKind["make"] =>
    () =>
      Effect.succeed(mock ? mockBackend(alias.name, mock) : commandBackend(alias, place, mask))
  return {
    workflow: Workflow.make({
      name,
      description,
      phases: [...new Set(agentNodes.map(({ id, group }) => group ?? id))],
      layer: Layer.merge(Layer.succeed(Place, place), Layer.succeed(SamplesLoops, false)),
      run: () =>
        Effect.flatMap(
          Effect.all([makeWorktreeHeads(task, run), readQuotedFiles(task, folder)]),
          ([heads, quotedFiles]) =>
            runTask(task, { config, backendNames, dryRun, gated, reporting, mask, files, heads, quotedFiles }),
        ),
    }),
    warnings: [...(mock ? [SIMULATED] : []), ...silent, ...findings.map(formatFinding)],
    backends: Object.fromEntries(Array.from(agents ?? [], ([key, alias]) => [key, backendOf(alias)])),
    namesEveryBackend: agents !== undefined || providers.every((provider) => backendNames.includes(provider.name)),
    needsBackends: agents ? undefined : agentNodes.flatMap((node) => backendsOf(node, backendNames)),
    needsTrust: trustNeeded(task, providers, folder),
    // A result that is quoted by its path lies outside every worktree.
    allow: task.worktrees.length > 0 ? [`Read(/${escapeGlob(files.sharedFolder)}/*)`] : undefined,
    repeat,
    secrets,
    imports: task.files,
    graph: graphOf(task),
    varyingPhases: agentNodes.flatMap(({ id, group, mode }) => group ?? (mode === "review" ? id : [])),
    plan: planOf(task),
  }
})
