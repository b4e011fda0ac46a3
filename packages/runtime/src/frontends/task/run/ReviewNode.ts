/** A sequential node with executors and reviewers, on the core's review loop. */
import type { Engine } from "@convoke/core"
import { reviewLoop } from "@convoke/core/patterns"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { siteOf } from "../model/Faults.ts"
import type { AgentNode, Role } from "../model/TaskModel.ts"
import { type Answer, ask, askAll, combine, resultOf, tolerate, type NodeRound } from "./NodeCalls.ts"
import { checkSize, promptFor } from "./NodePrompt.ts"
import { NodeFailed, type NodeResult, type NodeRun } from "./NodeRun.ts"
import { readVerdict, squeeze, type ReviewVerdict, VERDICT_FORM } from "./Verdict.ts"

/** The answers of all the executors in one round. */
type Candidate = ReadonlyArray<Answer>

/** The reviews of one round. */
interface Reviews extends ReviewVerdict {
  readonly answers: ReadonlyArray<Answer>
}

const REVIEWER = "You are the reviewer. Do not change any file."
const WHOLE_ANSWER = "Answer with the whole new version: it replaces the old one, which nobody will see again."

const tagged = (tag: string, intro: string, text: string): ReadonlyArray<string> =>
  text === "" ? [] : [`${intro}\n\n<${tag}>\n${text}\n</${tag}>`]

const openingNote = ({ approved, feedback }: Reviews): ReadonlyArray<string> =>
  approved
    ? ["The work was reviewed as it stands, and approved."]
    : tagged("feedback", "The work was reviewed as it stands. Deal with this feedback.", feedback)

const fixNote = (candidate: string, { feedback }: Reviews): ReadonlyArray<string> => [
  ...tagged("candidate", "This is the answer so far. It was not approved.", candidate),
  ...tagged("feedback", "Deal with this feedback.", feedback),
  WHOLE_ANSWER,
]

const reviewNote = (candidate: Candidate, previous: Reviews | undefined): ReadonlyArray<string> => [
  ...tagged("candidate", `${REVIEWER} Review this answer, and the work that it describes.`, combine(candidate)),
  ...tagged("feedback", "The last review left this open. See whether it is dealt with.", previous?.feedback ?? ""),
]

const textsOf = (candidate: Candidate): ReadonlyArray<string> =>
  candidate.map(({ result }) => Result.getOrElse(result, () => ""))

const isUnchanged = (fixed: Candidate, candidate: Candidate, { feedback }: Reviews): boolean =>
  feedback !== "" &&
  fixed[0]?.commit === candidate[0]?.commit &&
  textsOf(fixed).map(squeeze).join("\n") === textsOf(candidate).map(squeeze).join("\n")

/** Runs the node's loop. It gives the last reviewed candidate and its reviews. */
export const runReview = Effect.fnUntraced(function* (
  run: NodeRun<AgentNode>,
): Effect.fn.Return<NodeResult, NodeFailed, Engine> {
  const { node, id, config } = run
  const { executor: executors = [], reviewer: reviewers = [] } = Object.groupBy(node.providers, ({ role }) => role)
  // Both are filled in first, so that no executor is paid for work that could not be reviewed.
  // In a worktree the files change from call to call, so there each prompt is filled in when it is needed.
  const prompts =
    run.worktree?.kind === "worktree"
      ? undefined
      : { executor: yield* promptFor(run, "executor"), reviewer: yield* promptFor(run, "reviewer") }
  const withNotes = (role: Role, notes: ReadonlyArray<string>): Effect.Effect<string, NodeFailed, Engine> =>
    Effect.map(prompts ? Effect.succeed(prompts[role]) : promptFor(run, role), (text) => [text, ...notes].join("\n\n"))

  const execute = (notes: ReadonlyArray<string>, turn: NodeRound): Effect.Effect<Candidate, NodeFailed, Engine> =>
    Effect.flatMap(withNotes("executor", notes), (prompt) =>
      Effect.forEach(executors, (provider) =>
        Effect.tap(ask(run, provider, prompt, turn), (answer) => tolerate(0, [answer])),
      ),
    )

  const verdictOf = ({ label, result }: Answer): ReviewVerdict => {
    if (Result.isFailure(result)) return { approved: false, feedback: "" }
    return run.isMadeUp(label) ? { approved: true, feedback: "" } : readVerdict(result.success)
  }

  const review = Effect.fnUntraced(function* (notes: ReadonlyArray<string>, turn: NodeRound) {
    const answers = yield* askAll(run, reviewers, yield* withNotes("reviewer", [...notes, VERDICT_FORM]), turn)
    yield* tolerate(node.continueOnFailure ? Infinity : 0, answers)
    const verdicts = answers.map(verdictOf)
    const open = verdicts.flatMap(({ feedback }, at) => (feedback ? `From ${reviewers[at]!.name}:\n${feedback}` : []))
    return { approved: verdicts.every(({ approved }) => approved), feedback: open.join("\n\n"), answers }
  })

  const opening =
    node.startsWith === "reviewer"
      ? openingNote(yield* review([`${REVIEWER} Review the work as it stands.`], { audit: 1, round: 0 }))
      : []
  const ended = yield* reviewLoop({
    execute: execute(opening, { audit: 1, round: 1 }),
    review: (candidate, turn, previous: Reviews | undefined) => review(reviewNote(candidate, previous), turn),
    fix: (candidate, reviews, turn) =>
      Effect.andThen(
        checkSize(run, "the candidate to be fixed", textsOf(candidate).join("")),
        execute(fixNote(combine(candidate), reviews), turn),
      ),
    maxFixes: node.depth,
    audits: node.audits,
    isUnchanged,
    label: `Node "${id}"`,
    site: siteOf(node.at),
  })
  if (!ended.approved && config.exhaustionIsFatal && !node.continueOnFailure) {
    return yield* new NodeFailed({ message: "it was not approved, and sequential_consensus_on_exhaustion is fatal." })
  }
  const result = yield* resultOf(run, [...ended.candidate, ...ended.review.answers])
  return ended.approved ? result : { ...result, approved: false }
})
