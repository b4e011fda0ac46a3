/** A tool's output in the shape that Claude Code gives hooks, as far as Convoke's tools have the same facts. */
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import type { HookedUse } from "../project/AgentHooks.ts"

export const toResponse = ({ tool, input }: HookedUse, output: string): unknown => {
  const { file_path: filePath, content, old_string, new_string } = input as Schema.JsonObject
  if (tool === "Bash") return { stdout: output, stderr: "", interrupted: false }
  if (tool === "Read") return { type: "text", file: { filePath, content: output.replace(/^\d+\t/gm, "") } }
  if (tool === "Write") return { filePath, content }
  if (tool === "Edit") return { filePath, oldString: old_string, newString: new_string }
  return tool.startsWith("mcp__") ? [{ type: "text", text: output }] : output
}

/** The text of a response that a hook has rewritten. */
export const fromResponse = (response: unknown): string => {
  if (Predicate.isString(response)) return response
  if (Array.isArray(response)) return response.map(fromResponse).join("\n")
  if (!Predicate.isObject(response)) return String(response)
  if (Predicate.isString(response.stdout)) return [response.stdout, response.stderr].filter(Boolean).join("\n")
  const inner = response.file ?? response.content ?? response.text
  return inner === undefined ? JSON.stringify(response) : fromResponse(inner)
}
