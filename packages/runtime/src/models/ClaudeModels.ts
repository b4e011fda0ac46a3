/** Claude's models, from the catalogue that pi-ai keeps. */
import type { Model } from "@earendil-works/pi-ai"
import { ANTHROPIC_MODELS } from "@earendil-works/pi-ai/providers/anthropic.models"
import { anthropicId, plainName, undated } from "./ModelNames.ts"

/** A model's limits, abilities and prices. */
export type CatalogEntry = Model<"anthropic-messages">

const entries = new Map<string, CatalogEntry>(Object.entries(ANTHROPIC_MODELS))

const newestByTier = new Map<string, { readonly id: string; readonly version: number }>()
for (const id of entries.keys()) {
  const [, tier, major, minor = 0] = /^claude-([a-z]+)-(\d+)(?:-(\d{1,2}))?$/.exec(id) ?? []
  const version = Number(major) * 100 + Number(minor)
  if (tier !== undefined && version > (newestByTier.get(tier)?.version ?? 0)) newestByTier.set(tier, { id, version })
}

/** The id of a tier's newest model, or `undefined` if the name is no tier. */
export const newestOf = (tier: string): string | undefined => newestByTier.get(plainName(tier))?.id

/** The entry for a tier or an id, dated or not, on any platform. */
export const findEntry = (name: string): CatalogEntry | undefined => {
  const id = newestOf(name) ?? plainName(name)
  return entries.get(id) ?? entries.get(anthropicId(id))
}

/** An id with the date of its snapshot, for the older models that have one. */
export const datedId = (id: string): string => entries.keys().find((it) => it !== id && undated(it) === id) ?? id
