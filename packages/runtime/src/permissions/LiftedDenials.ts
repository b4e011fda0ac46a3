/** Whether the rules have come to permit a tool use that was denied, which is a reason to run its agent again. */
import type { Denial } from "@convoke/core/engine"
import { decide } from "./Decide.ts"
import type { Asker } from "./rules/Decision.ts"

/** A command can also pass because the files, or Convoke's defaults, have changed. That is no reason to pay again. */
export const isLiftedByRules = (asker: Asker, { tool, input, allow }: Denial): boolean => {
  if (allow.length === 0 || !decide(asker, tool, input).allowed) return false
  const given = asker.policy.allow
  if (given.includes("Bash") || allow.some((rule) => !rule.startsWith("Bash") || given.includes(rule))) return true
  const without = decide({ ...asker, policy: { ...asker.policy, allow: [] } }, tool, input)
  return !without.allowed && without.allow.some((rule) => rule === "Bash" || allow.includes(rule))
}
