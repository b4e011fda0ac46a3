/**
 * Lands what isolated agents changed. A merge is ordinary workflow code: journaled steps on commits, which never
 * change, and then one step that writes to the working tree. So it replays, and it can be cut short anywhere.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { problem } from "../api/Notes.ts"
import { Landing, Survey, type Workspace, WorkspaceError } from "../ports/Workspace.ts"
import type { Edits } from "../run/RunEvent.ts"
import { Engine, type PendingEdits, type Site } from "../workflow/Engine.ts"
import type { StepFailed } from "../workflow/Errors.ts"
import { callerOf } from "../workflow/Site.ts"
import { combine } from "./Combine.ts"
import {
  countOf,
  gitStep,
  leaveOut,
  type LeftOut,
  listOf,
  type Merging,
  type MergeSession,
  onBranch,
} from "./MergeSession.ts"
import { checkWith, sift } from "./Sift.ts"

type Repair = (edits: PendingEdits, output: string) => Effect.Effect<Edits | undefined, never, Engine>

/** How to merge. */
export interface MergeOptions {
  /** An allowlisted command that the merged files must pass before they land. Edits that break it are left out. */
  readonly verify?: ReadonlyArray<string> | undefined
  /** How long each run of that command may take: 30 minutes by default. A run that takes longer has failed. */
  readonly verifyTimeoutMs?: number | undefined
  /** Land on this new branch, with a commit for each edit, and leave the working tree alone. */
  readonly branch?: string | undefined
  /**
   * Called with each edit that broke `verify`, once the others have landed. It may give new edits, as from another send
   * of the same conversation. Those are merged in its place, and come here again if they break it too.
   */
  readonly repair?: Repair | undefined
  /** Merge only these edits, from `isolatedAgent`. The others go on waiting. */
  readonly only?: ReadonlyArray<Edits> | undefined
  /** @internal The `file:line` to report for edits that are left out; by default that of the caller. */
  readonly site?: Site | undefined
}

/** What a merge did, in the order of the calls that made the edits. */
export interface Merged {
  readonly landed: ReadonlyArray<PendingEdits>
  readonly rejected: ReadonlyArray<LeftOut>
}

/** How often a merge starts over because the user changed a file that it was about to write. */
const MAX_ROUNDS = 3

const commitsOf = (edits: ReadonlyArray<Edits>): Array<string> => edits.map(({ commit }) => commit)
const inOrder = <A extends PendingEdits>(edits: ReadonlyArray<A>): Array<A> => edits.toSorted((a, b) => a.call - b.call)
const without = (edits: ReadonlyArray<PendingEdits>, commits: ReadonlyArray<string>): Array<PendingEdits> => {
  const unwanted = new Set(commits)
  return edits.filter(({ commit }) => !unwanted.has(commit))
}

const take = (only: ReadonlyArray<Edits> | undefined): Effect.Effect<ReadonlyArray<PendingEdits>, never, Engine> =>
  Engine.useSync((engine) => engine.takeEdits(only && commitsOf(only)))

/** Journals of format 1 hold only the files that had changed. */
const StoredLanding = Schema.Union([Landing, Schema.Array(Schema.String)])

const surveyFor = Effect.fnUntraced(function* (
  { site, branch }: MergeSession,
  edits: ReadonlyArray<PendingEdits>,
  round: number,
) {
  const input = { edits: commitsOf(edits), round, ...onBranch(branch) }
  const options = { schema: Survey, input, readOnly: true, site }
  const name = branch === undefined ? "read the working tree" : `read the branch ${branch}`
  const survey = yield* gitStep(name, (workspace) => workspace.survey(edits, branch), options)
  if (!survey.misplaced?.length) return survey
  // A resume replays the survey above, but repeats a step that failed. This step fails while the user is on another
  // branch, so a resume notices that they have switched back.
  const onTheirBranch = (workspace: Workspace): Effect.Effect<Survey, WorkspaceError> =>
    Effect.filterOrFail(
      workspace.survey(edits, branch),
      ({ misplaced }) => !misplaced?.length,
      () => new WorkspaceError({ fault: "some edits do not belong on this branch." }),
    )
  const check = gitStep("check the branch", onTheirBranch, { ...options, quiet: true })
  return yield* Effect.orElseSucceed(check, () => survey)
})

/** The edits that a survey rules out. */
const blockedIn = (survey: Survey, edits: ReadonlyArray<PendingEdits>): Array<LeftOut> => {
  const reasons = new Map([
    ...survey.contested.map(
      ({ edit, files }) =>
        [edit, `it conflicts with uncommitted changes in ${listOf(files)}. Commit those first.`] as const,
    ),
    ...(survey.misplaced ?? []).map(({ edit, reason }) => [edit, reason] as const),
  ])
  return edits.flatMap((edit) => (reasons.has(edit.commit) ? leaveOut([edit], reasons.get(edit.commit)!) : []))
}

/** The edits that touch a refused file. If none does, as when a conflict's agent wrote the file, that is all of them. */
const refusedIn = (refused: Landing["refused"], edits: ReadonlyArray<PendingEdits>): Array<LeftOut> => {
  const reasons = new Map(refused.flatMap(({ files, reason }) => files.map((file) => [file, reason])))
  const culprits = edits.flatMap((edit) => {
    const file = edit.files.find((name) => reasons.has(name))
    return file === undefined ? [] : leaveOut([edit], reasons.get(file)!)
  })
  return culprits.length > 0 || refused.length === 0 ? culprits : leaveOut(edits, refused[0]!.reason)
}

/** Some of a conversation's edits may have landed since an earlier send. */
const restOf = ({ remainders }: Survey, edits: PendingEdits): PendingEdits => {
  const rest = remainders?.find(({ edit }) => edit === edits.commit)
  return rest ? { ...edits, commit: rest.commit, base: rest.base, files: rest.files } : edits
}

/** Gives the edits that it left out. */
const land = Effect.fnUntraced(function* (
  given: ReadonlyArray<PendingEdits>,
  { verify, verifyTimeoutMs, branch }: MergeOptions,
  site: Site,
): Effect.fn.Return<ReadonlyArray<LeftOut>, StepFailed, Engine> {
  const session: MergeSession = { site, branch, resolutions: new Map(), unresolved: new Map() }
  const check = verify && checkWith(session, verify, verifyTimeoutMs)
  const refused: Array<LeftOut> = []
  for (let round = 1; ;) {
    const edits = without(given, commitsOf(refused))
    const survey = yield* surveyFor(session, edits, round)
    const { onto } = survey
    const blocked = blockedIn(survey, edits)
    const free = without(edits, [...survey.landed, ...commitsOf(blocked)])
    const whole = new Map(free.map((edit) => [restOf(survey, edit).commit, edit]))
    const rests = free.map((edit) => restOf(survey, edit))
    const selection = yield* check ? sift(session, check, onto, rests) : combine(session, onto, rests)
    const { head } = selection
    const taken = selection.taken.map(({ commit }) => whole.get(commit)!)
    const rejected = selection.rejected.map((edit) => ({ ...edit, ...whole.get(edit.commit)! }))
    const leftOut = [...refused, ...blocked, ...rejected]
    if (taken.length === 0) return leftOut

    const stored = yield* gitStep<typeof StoredLanding.Type>(
      `land ${countOf(taken)}`,
      (workspace) => workspace.land(onto, head, taken, branch),
      {
        schema: StoredLanding,
        input: { onto: onto.commit, head: head.commit, edits: commitsOf(taken), ...onBranch(branch) },
        lands: commitsOf(taken),
        readOnly: false,
        site,
      },
    )
    const landing = "changed" in stored ? stored : { changed: stored, refused: [] }
    if (landing.refused.length > 0) refused.push(...refusedIn(landing.refused, taken))
    else if (landing.changed.length === 0) return leftOut
    else if (round++ === MAX_ROUNDS)
      return [...leftOut, ...leaveOut(taken, `${listOf(landing.changed)} kept changing meanwhile.`)]
  }
})

/** Merges any edits, whichever run made them. */
export const mergeEdits = Effect.fnUntraced(function* (
  given: ReadonlyArray<PendingEdits>,
  verify: MergeOptions["verify"],
  { site = () => undefined, repair, ...options }: Omit<MergeOptions, "verify" | "only"> = {},
): Effect.fn.Return<Merged, StepFailed, Engine> {
  const [landed, left]: [Array<PendingEdits>, Array<LeftOut>] = [[], []]
  const replace = Effect.fnUntraced(function* (edit: LeftOut) {
    const repaired = repair && edit.output !== undefined ? yield* repair(edit, edit.output) : undefined
    const next = repaired ? yield* take([repaired]) : []
    if (next.length === 0) left.push(edit)
    return next
  })
  for (let edits = inOrder(given); edits.length > 0;) {
    const leftOut = inOrder(yield* land(edits, { ...options, verify }, site))
    landed.push(...without(edits, commitsOf(leftOut)))
    edits = inOrder((yield* Effect.forEach(leftOut, replace, { concurrency: repair ? "unbounded" : 1 })).flat())
  }
  const rejected = inOrder(left)
  for (const { label, reason } of rejected) yield* problem(`The edits of "${label}" did not land: ${reason}`, site())
  return { landed: inOrder(landed), rejected }
})

/**
 * Lands, in the working tree or on a `branch`, the edits of the isolated agents that have answered since the last merge. Git merges
 * them, and an agent is paid only for a conflict. Edits that are left out make the run partial.
 */
export function merge({ verify, only, site = callerOf(merge), ...options }: MergeOptions = {}): Merging<Merged> {
  return Effect.flatMap(take(only), (edits) => mergeEdits(edits, verify, { ...options, site }))
}

/** Fails if no merge could land on a branch of this name, so that a workflow can find out before it pays for edits. */
export function checkBranch(branch: string): Merging<void> {
  const options = { schema: Schema.Void, input: branch, readOnly: true, site: callerOf(checkBranch) }
  return gitStep(`check the name ${branch}`, (workspace) => Effect.asVoid(workspace.survey([], branch)), options)
}

/** Gives up on edits from `isolatedAgent`, so that no merge lands them and the run does not list them. */
export function discard(edits: ReadonlyArray<Edits>): Merging<void> {
  const site = callerOf(discard)
  return Effect.flatMap(take(edits), (taken) =>
    taken.length === 0
      ? Effect.void
      : gitStep(`discard ${countOf(taken)}`, (workspace) => workspace.discard(taken), {
          schema: Schema.Void,
          input: commitsOf(taken),
          readOnly: false,
          site,
        }),
  )
}
