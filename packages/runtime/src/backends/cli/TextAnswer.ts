/** Structured answers from agents that have no answer tool: the schema goes in the prompt, and JSON comes back as text. */
import type { AgentRequest, Reply } from "@convoke/core/engine"
import type { JsonSchema } from "effect/JsonSchema"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { jsonReader } from "../kit/LenientFields.ts"
import { ANSWER_TOOL } from "../kit/SystemPrompt.ts"

/** Users' prompts and the engine's corrections name the tool, so the agent is told what stands for it. */
export const AS_TEXT = `There is no ${ANSWER_TOOL} tool here. In its place, make your last message one JSON object and \
nothing else.`

/** What the agent is told of its answer's shape. */
export const askForJson = (schema: JsonSchema): string =>
  `# Your answer\n\n${AS_TEXT} It must fit this JSON Schema:\n\n${JSON.stringify(schema)}`

const parse = jsonReader(Schema.Json)

/** The outermost balanced `{…}` spans of a text, in one pass. A brace that never closes hides nothing after it. */
const spansOf = (text: string): ReadonlyArray<string> => {
  const open: Array<number> = []
  const spans: Array<readonly [number, number]> = []
  let quoted = false
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (quoted) {
      if (character === "\\") at++
      // No JSON string holds a line break, so that quote was prose.
      else quoted = character !== '"' && character !== "\n"
    } else if (character === '"') quoted = open.length > 0
    else if (character === "{") open.push(at)
    else if (character === "}" && open.length > 0) {
      const start = open.pop()!
      while ((spans.at(-1)?.[0] ?? -1) > start) spans.pop()
      spans.push([start, at + 1])
    }
  }
  // What lies in an object that was cut off is a part of an answer, and no answer.
  const cut = open.find((start) => /^\{\s*"/.test(text.slice(start, start + 80))) ?? Infinity
  return spans.filter(([start]) => start < cut).map((span) => text.slice(...span))
}

/** The JSON in a message: all of it or else, since models add fences and remarks, the last object in it. */
export const extractJson = (text: string): Schema.Json | undefined => {
  const whole = parse(/^```\w*\r?\n(.*)```$/s.exec(text.trim())?.[1] ?? text.trim())
  if (whole !== undefined) return whole
  return spansOf(text)
    .toReversed()
    .values()
    .map((span) => parse(span))
    .find(Predicate.isObject) as Schema.Json | undefined
}

/** An agent's last message, as the answer to a request. */
export const replyOf = ({ schema }: AgentRequest, text: string): Reply => ({
  text,
  structured: schema && extractJson(text),
})
