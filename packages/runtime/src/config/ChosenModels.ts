import type { Config } from "./Config.ts"
import type { Launch, RunOptions } from "./RunOptions.ts"

/** What a run's flags and config say of its models. */
export const modelsChosenBy = (options: RunOptions, config: Config | undefined): Pick<Launch, "model" | "tiers"> => {
  const { model, tiers } = config?.backends?.[(options.backend ?? config.backend ?? "").toLowerCase()] ?? {}
  return {
    model: options.model ?? config?.model,
    tiers: { ...config?.tiers, ...tiers, ...(model && { default: model }) },
  }
}
