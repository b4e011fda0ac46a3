/** The commands that help to write a workflow. */
import * as Argument from "effect/cli/Argument"
import * as Flag from "effect/cli/Flag"
import * as Struct from "effect/Struct"
import { json, optional, optionalArgument, pathLike, runArgument, runFlags, toggle } from "./Flags.ts"
import { command } from "./LazyCommand.ts"

const force = toggle("force", "Replace a file that is already there")
const user = toggle("user", "Write to ~/.claude, for every project")

export const check = command(
  "check",
  () => import("../commands/Check.ts"),
  "Find what is wrong with workflow files, without running them",
  {
    files: pathLike("argument", "file").pipe(
      Argument.withDescription("Scripts, task files, folders or saved names"),
      Argument.atLeast(1),
    ),
    fix: toggle("fix", "Make the safe repairs to scripts"),
    review: toggle("review", "Also have an agent judge each script. This calls a model"),
    backend: runFlags.backend,
    model: optional(Flag.String("model"), "For --review: haiku, sonnet, opus or an id", "NAME"),
    maxUsd: optional(Flag.Finite("max-usd"), "For --review: stop at this cost", "USD"),
    graph: toggle("graph", "Print a task file's graph as Mermaid"),
    sarif: toggle("sarif", "Print SARIF, for code scanning"),
    json,
  },
)

export const doTask = command(
  "do",
  () => import("../commands/Do.ts"),
  "Have an agent write a workflow for a task, and run it",
  {
    words: Argument.String("task").pipe(Argument.withDescription("What you want done"), Argument.atLeast(0)),
    auto: toggle("auto", "Follow one workflow with another until the job is done"),
    out: optional(pathLike("flag", "out"), "Only write the workflow, to this .js or .task.md file", "FILE"),
    from: optional(pathLike("flag", "from"), "Revise this workflow", "FILE"),
    resume: optional(Flag.String("resume"), "Go on with writing that was cut short", "RUN"),
    force,
    // `--sample` and `--answers` would also apply to the run that writes the workflow.
    ...Struct.omit(runFlags, ["sample", "answers"]),
  },
)

export const scaffold = command("new", () => import("../commands/New.ts"), "Start a workflow from a template", {
  template: optionalArgument(Argument.String("template"), "Leave it out to list the templates"),
  file: optionalArgument(pathLike("argument", "file"), "Where to write it. Default: the template's name"),
  user,
  force,
  json,
})

export const save = command("save", () => import("../commands/Save.ts"), "Keep a run's script as a named workflow", {
  run: runArgument,
  name: optional(Flag.String("name"), "The name to run it by. Default: its meta.name", "NAME"),
  user,
  force,
  json,
})
