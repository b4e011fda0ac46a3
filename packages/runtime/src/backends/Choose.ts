/** Chooses a run's backend, before any call. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { modelsChosenBy } from "../config/ChosenModels.ts"
import { Config } from "../config/Config.ts"
import type { Launch, RunOptions } from "../config/RunOptions.ts"
import { Place } from "../host/Place.ts"
import { reject, type Rejected } from "../host/Rejected.ts"
import { didYouMean } from "../host/Suggest.ts"
import { plainName, TIERS } from "../models/ModelNames.ts"
import { backendNames, kindsFor, shareModels, splitTarget } from "./Kinds.ts"
import type { BackendKind } from "./kit/BackendKind.ts"

/** A run's default backend, and how to tell the user of it. */
interface Chosen {
  readonly kind: BackendKind
  readonly announcement: string
}

export const NONE_READY = "No backend is ready. Set one up, or try --dry-run."

/** Says that a name is none of `names`, and what to write instead. */
export const noSuchBackend = (name: string, names: ReadonlyArray<string>): string =>
  `There is no backend "${name}". ${didYouMean(name, names) || `Use one of: ${names.join(", ")}.`}`

/** Takes the backend with this name or, with none, the first usable one. It never falls back to simulated answers. */
export const chooseBackend = Effect.fnUntraced(function* (
  kinds: ReadonlyArray<BackendKind>,
  name: string | undefined,
): Effect.fn.Return<Chosen, Rejected, Place> {
  const candidates = kinds.filter((kind) => name === undefined || kind.name.toLowerCase() === name.toLowerCase())
  if (name !== undefined && candidates.length === 0) {
    const names = kinds.map((kind) => kind.name)
    return yield* reject(noSuchBackend(name, names))
  }
  const obstacles: Array<string> = []
  for (const kind of candidates) {
    const found = yield* kind.probe(yield* Place)
    if (found.usable) {
      const { loaded = kind, webTools = loaded.webTools, paidBy } = found
      return { kind: { ...loaded, webTools }, announcement: `${kind.name}, paid by ${paidBy}` }
    }
    obstacles.push(`${kind.name}: ${found.detail.replace(/\.$/, "")}. ${found.fix}`)
  }
  const opening = name === undefined ? `${NONE_READY}\n` : "Cannot use "
  return yield* reject(opening + obstacles.join("\n"))
})

/** The backend of calls that name none. A run in batches detects only one that has them. */
export const chooseDefault = Effect.fnUntraced(function* (
  kinds: ReadonlyArray<BackendKind>,
  options: RunOptions,
): Effect.fn.Return<Chosen, Rejected, Place | Config> {
  const config = yield* Config
  const name = options.backend ?? config.backend
  const needsBatches = name === undefined && (options.batch ?? config.batch)
  return yield* chooseBackend(needsBatches ? kinds.filter(({ batchApi }) => batchApi) : kinds, name)
})

/** The models that a real run would choose. A dry run has no backend, but the config may have models for the one detected. */
export const modelsToExpect = Effect.fnUntraced(function* (
  kinds: ReadonlyArray<BackendKind>,
  options: RunOptions,
): Effect.fn.Return<Pick<Launch, "model" | "tiers">, never, Place | Config> {
  const config = yield* Config
  if (options.backend || config.backend || !config.backends) return modelsChosenBy(options, config)
  const detected = Option.getOrUndefined(yield* Effect.option(chooseDefault(kinds, options)))
  return modelsChosenBy({ ...options, backend: detected?.kind.name }, config)
})

/** Refuses a resume that moves to another backend and would keep a `--model` that only the old one has. */
export const checkKeptModel = Effect.fnUntraced(function* (earlier: RunOptions, given: RunOptions) {
  const config = yield* Config
  const { model, backend: from } = earlier
  const to = given.backend?.toLowerCase()
  if (!model || !from || !to || given.model || shareModels(kindsFor(config), from, to)) return
  const portable =
    TIERS.includes(plainName(model)) ||
    (model.includes(":") && backendNames(config).includes(splitTarget(model).backend))
  const message = `The run has --model ${model}, which it was given for ${from}. Pass --model too: a tier such as sonnet, or a model that ${to} has.`
  if (!portable) return yield* reject(message)
})

/** A size, a version or Ollama's default. */
const TAG = /^(v?\d|latest$)/i
const VENDORS_MODEL = /^(\w+\/)?(claude|gpt|gemini)-/i

/**
 * Tells a mistyped backend in `backend:model` from a model whose own id holds a colon, such as Ollama's `opencoder:8b`,
 * Bedrock's `…-v1:0` or OpenRouter's `…:free`. Only a `sure` slip is reason to refuse the call.
 */
export const slipIn = (
  given: string,
  backends: ReadonlyArray<string>,
): { readonly sure: boolean; readonly message: string } | undefined => {
  const { backend, model } = splitTarget(given)
  if (!given.includes(":") || backends.includes(backend) || TAG.test(model ?? "")) return undefined
  const message = noSuchBackend(backend, backends)
  if (model === undefined || TIERS.includes(plainName(model))) return { sure: true, message }
  if (didYouMean(backend, backends) === "") return undefined
  return { sure: VENDORS_MODEL.test(model), message }
}
