import * as Data from "effect/Data"
import * as Formatter from "effect/Formatter"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { AgentFailureReason } from "../run/RunEvent.ts"

/** An agent gave no usable answer. Rate limits, outages and spent quotas never end up here: they suspend the run. */
export class AgentFailed extends Schema.TaggedError<AgentFailed>()("AgentFailed", {
  label: Schema.String,
  reason: AgentFailureReason,
  detail: Schema.String,
}) {
  override get message(): string {
    return `Agent "${this.label}" failed: ${this.detail}`
  }
}

/** A call was refused or stopped, because a budget is spent or the run has reached its cap on agents. */
export class BudgetExceeded extends Schema.TaggedError<BudgetExceeded>()("BudgetExceeded", {
  label: Schema.String,
  reason: Schema.Literals(["budget", "cap"]),
  detail: Schema.String,
}) {
  override get message(): string {
    return `Agent "${this.label}" was refused: ${this.detail}`
  }
}

/** Every way in which `agent` can fail. */
export type AgentError = AgentFailed | BudgetExceeded

/** The Effect inside a `step` failed. */
export class StepFailed extends Schema.TaggedError<StepFailed>()("StepFailed", {
  label: Schema.String,
  detail: Schema.String,
}) {
  override get message(): string {
    return `Step "${this.label}" failed: ${this.detail}`
  }
}

/** Code in one item of a `pipeline` or `parallel` threw. */
export class ItemThrew extends Data.TaggedError("ItemThrew")<{ readonly cause: unknown }> {
  override get message(): string {
    return describe(this.cause)
  }
}

/** Fails a run with a message for its user and, if there is one, what it had come up with so far. */
export class WorkflowFailed extends Data.TaggedError("WorkflowFailed")<{
  readonly message: string
  readonly result?: Schema.Json | undefined
}> {}

/** One line on anything that was thrown or failed with. */
export const describe = (error: unknown): string => {
  if (!Predicate.isObject(error) && !Predicate.isError(error)) return String(error)
  const tag = Predicate.hasProperty(error, "_tag") ? String(error._tag) : undefined
  // Effect wraps a rejected promise in this, with a message that says nothing.
  if (tag === "UnknownError" && error.cause !== undefined) return describe(error.cause)
  if (Predicate.isString(error.message) && error.message !== "") {
    return tag === undefined && Predicate.isError(error) ? `${error.name}: ${error.message}` : error.message
  }
  if (tag === undefined) return JSON.stringify(error)
  // A field that holds an object may be a whole request, with its keys.
  const fields = Object.entries(error).filter(([name, value]) => name !== "_tag" && !Predicate.isObjectKeyword(value))
  return fields.length > 0 ? `${tag} ${Formatter.formatJson(Object.fromEntries(fields))}` : tag
}

/** `describe`, and then what caused the error: "fetch failed" alone names neither host nor reason. */
export const describeWithCauses = (error: unknown): string => {
  const chain = new Set([error])
  for (const link of chain) if (Predicate.hasProperty(link, "cause") && link.cause) chain.add(link.cause)
  return [...chain].reduce<string>((text, link) => {
    const said = Predicate.isError(link) && link.message !== "" ? link.message : describe(link)
    const line = describe(link)
    return text.includes(said) || text.includes(line) ? text : `${text}, caused by ${line}`
  }, describe(error))
}
