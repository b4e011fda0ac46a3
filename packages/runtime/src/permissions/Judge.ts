import type { Monitor } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { authoredPaths } from "./Authored.ts"
import { decide } from "./Decide.ts"
import { alsoAllowing, type Asker, type Decision } from "./rules/Decision.ts"

/**
 * Decides on a tool use, and asks whoever is watching about one that a rule could permit. A person's consent counts as
 * the missing rules for this one use, so the asker that comes back has them.
 */
export const judge = Effect.fnUntraced(function* (
  usual: Asker,
  { mayUse, willWrite }: Pick<Monitor, "mayUse" | "willWrite">,
  tool: string,
  input: Schema.Json,
): Effect.fn.Return<Decision & { readonly asker: Asker }> {
  const first = decide(usual, tool, input)
  const granted = !first.allowed && first.allow.length > 0 && (yield* mayUse({ tool, input, allow: first.allow }))
  const asker = granted ? alsoAllowing(usual, first.allow) : usual
  // The files may have changed while the person thought.
  const decision = granted ? decide(asker, tool, input) : first
  if (decision.allowed && decision.writes) willWrite?.(authoredPaths(tool, input, decision.paths))
  return { ...decision, asker }
})
