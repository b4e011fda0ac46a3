/** What a call's prompt and agent type plainly say of whether it changes files. */
import type { AgentType } from "@convoke/core"
import * as Result from "effect/Result"
import { namesOf } from "../flow/AgentShapes.ts"
import type { Call } from "../flow/Facts.ts"
import { wordsOf } from "../flow/Value.ts"
import type { Subject } from "./AuditRule.ts"

const EDITS =
  "fix|edit|implement|migrate|refactor|rewrite|apply|convert|port|rename|update|upgrade|modify|add|remove|delete|replace|patch"
const OPENING = String.raw`(?:^|[.:;!\n]\s*|\b(?:and|then|please)\s+)`
const ASKS_FOR_EDITS = new RegExp(
  String.raw`${OPENING}(?:${EDITS}|(?:write|create)\s+(?:\w+\s+){0,3}(?:tests?|files?|code))\b`,
  "i",
)
const MAY_WRITE = new RegExp(
  String.raw`${OPENING}(?:${EDITS}|write|create|run|build|commit|install|generate|deploy|push|post|merge)\b`,
  "i",
)
const FORBIDS_EDITS =
  /\b(?:(?:do not|don't|never|without)\s+(?:edit|modify|chang|writ)|(?:change|edit|modify) nothing|read-only)/i
const ONLY_READS =
  /^\W*(?:review|read|summari[sz]e|describe|explain|list|find|search|analy[sz]e|audit|check|inspect|examine|classify|score|rate|verify|research|count|assess|evaluate|look)\b/i
const EDITING_TOOLS = ["Edit", "Write"]

/** The constant parts of a call's prompt. */
export const promptOf = ({ prompt }: Call): string => (prompt ? wordsOf(prompt) : "")

/** The agent type that a call names, if it is one that exists. */
export const typeOf = ({ agentTypes }: Subject, call: Call): AgentType | undefined => {
  const [name, ...others] = namesOf(call, "agentType")
  return name === undefined || others.length > 0 ? undefined : Result.getOrUndefined(agentTypes(name))
}

/** Whether an agent type has no tool to edit with. */
export const cannotEdit = (type: AgentType | undefined): boolean =>
  type !== undefined &&
  (type.readOnly === true ||
    EDITING_TOOLS.every((tool) => type.disallowedTools?.includes(tool) || type.tools?.includes(tool) === false))

/** Whether a call plainly asks for edits. */
export const asksForEdits = (subject: Subject, call: Call): boolean =>
  ASKS_FOR_EDITS.test(promptOf(call)) && !FORBIDS_EDITS.test(promptOf(call)) && !cannotEdit(typeOf(subject, call))

/** Whether a call may well change something. */
export const mayWrite = (subject: Subject, call: Call): boolean =>
  MAY_WRITE.test(promptOf(call)) && !FORBIDS_EDITS.test(promptOf(call)) && !cannotEdit(typeOf(subject, call))

/** Whether a call plainly changes nothing. */
export const onlyReads = (subject: Subject, call: Call): boolean =>
  cannotEdit(typeOf(subject, call)) || (ONLY_READS.test(promptOf(call)) && !mayWrite(subject, call))
