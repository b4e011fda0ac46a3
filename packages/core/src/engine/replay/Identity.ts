/**
 * What makes two calls the same call, so that a resume reuses the answer. This is part of the journal's format: if one
 * character of an identity changes, users pay for their calls again. `test/Identity.test.ts` holds golden values, which
 * also cover the JSON Schema that Effect generates for a typed schema.
 */
import type { JsonSchema } from "effect/JsonSchema"
import type { AgentCall, Question, StepCall } from "../../workflow/Engine.ts"

/** Each attempt records this. Whoever raises it must still compute the old identities, for the runs that have them. */
export const VERSION = 1

/** Shortens an identity to the hash that is stored. */
export type Digest = (identity: string) => string

/** The order in which an agent's options are hashed. An absent one is left out, so a new option changes no old hash. */
const OPTION_ORDER: Record<keyof AgentCall["named"], undefined> = {
  backend: undefined,
  model: undefined,
  effort: undefined,
  agentType: undefined,
  instructions: undefined,
  projectInstructions: undefined,
  readOnly: undefined,
  tools: undefined,
  disallowedTools: undefined,
  bashCommandClamp: undefined,
  maxTurns: undefined,
  isolation: undefined,
  key: undefined,
}

export const ofSchema = (digest: Digest, schema: JsonSchema): string => digest(JSON.stringify(schema))

/**
 * A send names the very result that it goes on from, and so all the sends and answers before it. Their text would not
 * do: two agents may give the same answer, having read or changed different things.
 */
const follows = (thread: AgentCall["thread"]): string => {
  const last = thread?.sends.findLast(({ isAnswered }) => isAnswered)
  return last ? `after ${last.call}.${last.attempt} ` : ""
}

/** It is empty for a call with no media and no custom tools. A tool's code is no part of it, as a step's is not. */
const extras = (digest: Digest, { media, customTools }: Pick<AgentCall, "media" | "customTools">): string => {
  if (media === undefined && customTools === undefined) return ""
  const tools = customTools?.map(({ name, description, parameters, readOnly }) => [
    name,
    description,
    parameters,
    readOnly,
  ])
  return `with ${JSON.stringify([media?.map(({ data }) => digest(data)), tools])} `
}

/** `schemaHash` is from `ofSchema`, as many calls share one schema. Only format 1 hashed a `maxTurns`. */
export const ofAgent = (
  digest: Digest,
  agent: AgentCall,
  schemaHash: string | undefined,
  maxTurns?: number,
): string => {
  const options = JSON.stringify({ ...OPTION_ORDER, ...agent.named, maxTurns })
  return digest(`${follows(agent.thread)}${extras(digest, agent)}agent ${schemaHash} ${options} ${agent.prompt}`)
}

/** Format 1 left out the `item`, and `Matcher` still finds its records by the hash without one. */
export const ofStep = (digest: Digest, { label, input }: StepCall<unknown>, item: string | undefined): string =>
  digest(`step ${JSON.stringify([label, input])}${item ?? ""}`)

export const ofQuestion = (digest: Digest, { label, schema }: Question): string =>
  digest(`ask ${JSON.stringify([label, schema?.jsonSchema])}`)

export const ofTimer = (ms: number): string => `timer ${ms}`
