import type { AgentRequest, BackendError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { namesTool, parseRules } from "../../permissions/rules/Rule.ts"
import { failure } from "./Failures.ts"

/** Refuses a call that names an MCP tool or server, if that gives it none of the `offered` tools. */
export const requireNeededTools = (
  { neededTools = [], readOnly }: AgentRequest,
  offered: ReadonlyArray<string>,
): Effect.Effect<void, BackendError> => {
  const lacking = parseRules(neededTools).find((rule) => !offered.some((tool) => namesTool(rule, tool, "deny")))?.tool
  if (lacking === undefined) return Effect.void
  const fix = readOnly
    ? "A read-only agent has no MCP tools."
    : `Check the name, that its server is in a trusted .mcp.json and starts, and that the run has --allow ${lacking}.`
  return failure("rejected", `The agent's tools name ${lacking}, which gives no tool. ${fix}`)
}
