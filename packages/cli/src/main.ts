import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Cause from "effect/Cause"
import * as CliConfig from "effect/cli/CliConfig"
import * as CliError from "effect/cli/CliError"
import * as CliOutput from "effect/cli/CliOutput"
import * as Command from "effect/cli/Command"
import * as GlobalFlag from "effect/cli/GlobalFlag"
import * as Effect from "effect/Effect"
import packageJson from "../package.json" with { type: "json" }
import { keepHeapSmall } from "./terminal/HeapGrowth.ts"
import { commandName } from "./terminal/Invocation.ts"
import { withLogging } from "./terminal/Logging.ts"
import { exitWith, flush, say, writeJson } from "./terminal/Output.ts"
import { plain } from "./terminal/Text.ts"
import { convoke } from "./usage/Convoke.ts"

const argv = process.argv.slice(2)

/** `--version` counts only before a command. After one, `-v` is more likely a word of the workflow's text. */
const builtIns = argv[0]?.startsWith("-")
  ? [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions]
  : [GlobalFlag.Help]

/** Reports a refusal. With `--json`, stdout still gets one object, with the fields of every command's output. */
const refuse = (error: string): void => {
  // A detached run has no terminal, so the process that started it reports this.
  if (process.connected) process.send?.({ _tag: "Refused", error })
  say(plain(error))
  exitWith("rejected")
  if (!argv.includes("--json")) return
  const agents = { total: 0, live: 0, cached: 0, failed: 0 }
  const usage = { inputTokens: 0, outputTokens: 0, usd: 0 }
  const checked = argv[0] === "check" ? { ok: false, findings: [] } : {}
  writeJson({ run: null, status: "rejected", result: null, error, logs: [], agents, usage, ...checked })
}

const explain = (error: CliError.ShowHelp["errors"][number]): string => {
  if (error._tag !== "UnrecognizedOption") return error.message.replaceAll(/\s*\n\s*/g, " ").replace(/[^.?]$/, "$&.")
  const hint =
    error.suggestions.length > 0
      ? `Did you mean ${error.suggestions.join(" or ")}?`
      : "To pass it as text, put -- before it."
  return `There is no flag ${error.option}. ${hint}`
}

const misuse = ({ errors, commandPath }: CliError.ShowHelp): string =>
  `${errors.map(explain).join("\n")} See: ${[commandName, ...commandPath.slice(1)].join(" ")} --help`

keepHeapSmall()
Command.runWith(convoke, { version: packageJson.version })(argv).pipe(
  Effect.catch((error) =>
    Effect.sync(() => {
      if (!(error instanceof CliError.ShowHelp)) refuse(error.message)
      else if (error.errors.length > 0) refuse(misuse(error))
    }),
  ),
  Effect.catchCause((cause) =>
    Effect.sync(() => {
      if (Cause.hasInterruptsOnly(cause)) return exitWith("interrupted")
      say(`Convoke has hit a bug of its own. Please report it with this text:\n${plain(Cause.pretty(cause))}`)
      exitWith("failed")
    }),
  ),
  // A mistake gets a line or two from `refuse`, and not the whole page of help.
  Effect.provideService(CliOutput.Presenter, {
    present: (event) => (event._tag === "InvalidInvocation" ? Effect.void : CliOutput.defaultPresenter.present(event)),
  }),
  Effect.provideService(CliConfig.CliConfig, CliConfig.make({ builtIns })),
  withLogging,
  Effect.provide(NodeServices.layer),
  // A typed workflow may have left a socket or a timer open.
  Effect.andThen(flush),
  Effect.andThen(Effect.sync(() => process.exit())),
  Effect.runFork,
)
