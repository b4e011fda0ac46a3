import { firstFew } from "@convoke/core/engine"
import { distance } from "fastest-levenshtein"

/** A key, keyword or name without its case and separators. */
export const plainKey = (key: unknown): string => String(key).toLowerCase().replaceAll(/[-_ ]/g, "")

/** `Did you mean "x"?` if one of the candidates is a slip of the finger away from the word, and otherwise nothing. */
export const didYouMean = (word: string, candidates: Iterable<string>): string => {
  const typed = plainKey(word)
  let best: string | undefined
  let least = Math.min(3, Math.floor(typed.length / 2) + 1)
  for (const candidate of candidates) {
    const slips = candidate === word ? Infinity : distance(typed, plainKey(candidate))
    if (slips < least) [best, least] = [candidate, slips]
  }
  return best === undefined ? "" : `Did you mean "${best}"?`
}

const MAX_LISTED = 30

/** What to say after a name that was not found: the nearest of `names` if one is near, and what there is. */
export const otherNames = (wanted: string, names: ReadonlyArray<string>): string => {
  if (names.length === 0) return "There are none."
  return `${didYouMean(wanted, names)} Available: ${firstFew(names, MAX_LISTED)}.`.trimStart()
}

/** Keeps the first of each name. */
export const firstOfEachName = <A extends { readonly name: string }>(all: ReadonlyArray<A>): ReadonlyArray<A> =>
  Array.from(Map.groupBy(all, ({ name }) => name).values(), ([first]) => first!)
