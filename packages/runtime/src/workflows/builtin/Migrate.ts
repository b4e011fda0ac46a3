/** `migrate`: find the files, edit each in a worktree, review each edit, and merge those that pass. */
import {
  agent,
  checkBranch,
  conversation,
  discard,
  type Edits,
  inOrder,
  log,
  merge,
  phase,
  pipeline,
  problem,
  runInWorktree,
  step,
  warn,
  Workflow,
} from "@convoke/core"
import { CommandRefused, defaultSettings, SamplesLoops } from "@convoke/core/engine"
import { asData } from "@convoke/core/patterns"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as CommandLine from "effect/process/CommandLine"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { Count, described, reader, requiredText } from "./Fields.ts"
import { blocks, code, counted, section, text } from "./Markdown.ts"

const Change = requiredText('Say what to change, as in: convoke run migrate "replace moment with date-fns"')
const Options = Schema.Struct({
  change: Change,
  files: Schema.optionalKey(Schema.Array(Schema.NonEmptyString)),
  verify: Schema.optionalKey(Schema.Array(Schema.String)),
  verifyTimeoutMs: Count,
  maxRounds: Count,
  branch: Schema.optionalKey(Schema.NonEmptyString),
})

const Plan = Schema.Struct({
  files: Schema.Array(Schema.NonEmptyString).annotate({ description: "Paths from the working folder" }),
  guidance: described("What every editor must know so that their edits agree: names, imports, an example"),
  verify: Schema.Array(Schema.String).annotate({
    description: 'The project\'s quickest command that would catch a bad edit, such as ["npm","test"]; or empty',
  }),
})
const Review = Schema.Struct({
  // A dry run answers with the example.
  approved: Schema.Boolean.annotate({ examples: [true] }),
  reason: described("If not approved, what must change"),
})

/** What became of one file before the merge. */
type Edited =
  | { readonly _tag: "Approved"; readonly edits: Edits }
  | { readonly _tag: "Unchanged" | "Unapproved" | "Denied"; readonly note: string }

const planPrompt = (change: string): string =>
  blocks(
    `Plan this change to the code in the working folder: ${change}`,
    `Search for every file that must be edited or created, and list them all. Do not edit any. Each will go to an editor
of its own, who sees none of the others' work. Leave out generated, vendored and ignored files.`,
  )

const editPrompt = (task: string, file: string): string =>
  blocks(
    task,
    `Your file:\n${asData(file)}`,
    `Make the change in that file. Others are editing the other files at the same time, so touch another only if yours
cannot work without it. If the file needs no change, leave it as it is. Answer in one sentence.`,
  )

const fixPrompt = (objection: string): string =>
  blocks(
    `A reviewer turned your edit down:\n${asData(objection)}`,
    "Your edit is still in place. Put it right, and answer in one sentence.",
  )

const repairPrompt = (output: string): string =>
  blocks(
    `With your edit added to those of the others, the project's check fails:\n${asData(output)}`,
    "Your edit is still in place, without theirs. Put it right, and answer in one sentence.",
  )

const reviewPrompt = (task: string, file: string, { commit }: Edits): string =>
  blocks(
    task,
    `An editor was to make that change in one file:\n${asData(file)}`,
    `Review the edit, which is not in the working folder yet. \`git show ${commit}\` shows it. Approve it if it makes the
whole change in that file, keeps other behaviour and does nothing else. Other files are edited separately.`,
  )

/** One file's editor. Each of its tries is reviewed, and gets up to `maxRounds` tries to be approved. */
const makeEditor = Effect.fnUntraced(function* (task: string, file: string, maxRounds: number) {
  const denied: Array<string> = []
  const editor = yield* conversation({
    isolation: "worktree",
    phase: "Edit",
    suggestedModel: "sonnet",
    onDenied: ({ tools }) => denied.push(...tools),
  })
  let [sends, failures] = [0, 0]
  const label = (): string => (sends === 1 ? file : `${file}, round ${sends}`)
  const send = (prompt: string) => Effect.suspend(() => (sends++, editor.send(prompt, { label: label() })))

  const review = Effect.fnUntraced(function* (first: Edits) {
    for (let [edits, round] = [first, 1]; ; round++) {
      const options = { ...reader(`review ${label()}`, Review), phase: "Review" }
      const { approved, reason } = yield* agent(reviewPrompt(task, file, edits), options)
      if (approved) return { _tag: "Approved", edits } satisfies Edited
      const turnedDown: Edits = edits
      // `convoke merge` would land edits that are left on their branch.
      const giveUp = discard([turnedDown]).pipe(phase("Review"))
      if (round < maxRounds) yield* Effect.tapError(send(fixPrompt(reason)), () => giveUp)
      edits = (yield* editor.edits) ?? turnedDown
      if (edits.commit !== turnedDown.commit) continue
      yield* giveUp
      yield* problem(`The edit of ${file} was not approved: ${reason}`)
      return { _tag: "Unapproved", note: reason } satisfies Edited
    }
  })

  const edit = Effect.gen(function* () {
    const answer = yield* send(editPrompt(task, file))
    const edits = yield* editor.edits
    if (edits !== undefined) return yield* review(edits)
    if (denied.length === 0) return { _tag: "Unchanged", note: answer } satisfies Edited
    const note = `its editor was denied ${denied.join(" and ")}, and changed nothing.`
    yield* problem(`${file} was not edited: ${note}`)
    return { _tag: "Denied", note } satisfies Edited
  })

  /** Gives nothing if the editor has had its tries, or changes nothing. */
  const repair = Effect.fnUntraced(function* (broken: Edits, output: string) {
    if (++failures >= maxRounds) return undefined
    yield* send(repairPrompt(output))
    const edits = (yield* editor.edits) ?? broken
    if (edits.commit === broken.commit) return undefined
    if (edits.files.length > 0) return yield* review(edits)
    yield* discard([edits])
    return { _tag: "Unapproved", note: "its editor took the edit back, as it failed verify." } satisfies Edited
  })
  return { edit, repair }
})

/** What a shell exits with if it cannot find a program, or cannot execute it. */
const CANNOT_START = [126, 127]
const LINK_HINT = "If it lacks ignored files, such as node_modules, set worktrees.link in the config."

/** Runs the command before any edit is paid for. If it cannot start, the step fails, and so a resume tries it again. */
const tryVerify = Effect.fnUntraced(function* (
  argv: ReadonlyArray<string>,
  isUsers: boolean,
  timeoutMs: number | undefined,
) {
  const shown = CommandLine.display(argv, { format: "posix" })
  const tried = runInWorktree(argv, undefined, { timeoutMs }).pipe(
    Effect.filterOrFail(
      ({ code }) => !CANNOT_START.includes(code),
      ({ stderr }) => new CommandRefused({ message: `It could not start: ${stderr.trim()}\n${LINK_HINT}` }),
    ),
    Effect.mapBoth({
      onSuccess: ({ code }) => ({ code, refusal: null }),
      onFailure: ({ message }) =>
        new CommandRefused({
          message: `${message}\nNothing was edited. The arg "verify" names another command, or [] for none.`,
        }),
    }),
  )
  const { code, refusal } = yield* step(`try ${shown}`, tried, {
    schema: Schema.Struct({ code: Schema.Int, refusal: Schema.NullOr(Schema.String) }),
    simulated: { code: 0, refusal: null },
    input: { verify: isUsers ? argv : null },
    readOnly: true,
  })
  // Only a journal of format 1 has a refusal here, and its run went on to pay for edits.
  if (refusal !== null) yield* warn(`The edits will not be verified. ${refusal}`)
  if (code !== 0) {
    yield* warn(`\`${shown}\` fails before any edit, and nothing lands unless it passes with them. ${LINK_HINT}`)
  }
  return refusal
})

const plan = Effect.fnUntraced(function* ({ change, files, verify, verifyTimeoutMs, branch }: typeof Options.Type) {
  if (branch !== undefined) yield* checkBranch(branch)
  if (verify?.length) yield* tryVerify(verify, true, verifyTimeoutMs)
  const planned = files ? { files, guidance: "", verify: [] } : yield* agent(planPrompt(change), reader("plan", Plan))
  const refusal = !verify && planned.verify.length > 0 ? yield* tryVerify(planned.verify, false, verifyTimeoutMs) : null
  const argv = verify ?? planned.verify
  return {
    files: [...new Set(planned.files)],
    task: blocks(
      `This is part of a change across many files: ${change}`,
      planned.guidance && `The plan:\n${planned.guidance}`,
    ),
    verify: refusal === null && argv.length > 0 ? argv : undefined,
    refusal,
  }
}, phase("Plan"))

/** Takes text that says what to change, or `Options`. */
export const migrate = Workflow.make({
  name: "migrate",
  description: "Make one change across many files: edit each in isolation, review, merge and verify",
  phases: ["Plan", "Edit", "Review", "Merge"],
  args: Schema.Union([Change, Options]),
  run: Effect.fnUntraced(function* (args) {
    const options: typeof Options.Type = Predicate.isString(args) ? { change: args } : args
    const { files, task, verify, refusal } = yield* plan(options)
    const more =
      2 * files.length >= defaultSettings.maxAgents ? " Each takes two agents or more: see --max-agents." : ""
    yield* log(`${counted(files.length, "file")} to change.${more}`)

    const { verifyTimeoutMs, branch, maxRounds = 2 } = options
    const editors = new Map<string, Effect.Success<ReturnType<typeof makeEditor>>>()
    for (const file of files) editors.set(file, yield* makeEditor(task, file, maxRounds))
    const settled = yield* inOrder(pipeline(files, (file) => editors.get(file)!.edit))

    const results = new Map<string, Result.Result<Edited, { readonly message: string }>>()
    const approved = new Map<string, { readonly file: string; readonly edits: Edits }>()
    const settle = (file: string, result: Result.Result<Edited, { readonly message: string }>): Edits | undefined => {
      results.set(file, result)
      if (Result.isFailure(result) || result.success._tag !== "Approved") return undefined
      const { edits } = result.success
      approved.set(edits.commit, { file, edits })
      return edits
    }
    const only = settled.flatMap(({ item, result }) => settle(item, result) ?? [])
    const repair = Effect.fnUntraced(function* ({ commit }: Edits, output: string) {
      const { file, edits } = approved.get(commit)!
      const result = yield* Effect.result(editors.get(file)!.repair(edits, output))
      if (Result.isFailure(result)) return settle(file, Result.fail(result.failure))
      return result.success && settle(file, Result.succeed(result.success))
    })
    const { rejected } = yield* merge({ verify, verifyTimeoutMs, branch, only, repair }).pipe(
      phase("Merge"),
      // A pilot that gets here has taken every file, and their repairs are part of that.
      Effect.provideService(SamplesLoops, false),
    )

    const reasons = new Map(rejected.map(({ commit, branch, reason }) => [commit, `${text(reason)} (${code(branch)})`]))
    const [landed, left, unchanged]: [Array<string>, Array<string>, Array<string>] = [[], [], []]
    for (const [item, result] of results) {
      const line = (note: string): string => `${code(item)}: ${note}`
      const edited: Edited | undefined = Result.getOrUndefined(result)
      if (Result.isFailure(result)) left.push(line(text(result.failure.message)))
      else if (edited?._tag === "Unchanged") unchanged.push(line(text(edited.note.slice(0, 200))))
      else if (edited?._tag === "Denied") left.push(line(text(edited.note)))
      else if (edited?._tag === "Unapproved") left.push(line(`not approved. ${text(edited.note)}`))
      else if (edited?._tag === "Approved") {
        const reason = reasons.get(edited.edits.commit)
        if (reason === undefined) landed.push(code(item))
        else left.push(line(reason))
      }
    }
    return blocks(
      `# Migration: ${text(options.change)}`,
      `${left.length > 0 ? "**Incomplete.** " : ""}Of ${counted(files.length, "file")}: ${landed.length} landed, ${left.length} did not, ${unchanged.length} needed no change.`,
      verify
        ? `Nothing landed without passing ${code(CommandLine.display(verify, { format: "posix" }))}.`
        : `**Not verified.** ${text(refusal ?? "There was no `verify` command.")}`,
      branch !== undefined && landed.length > 0
        ? `The edits are on the branch ${code(branch)}, a commit for each.`
        : "",
      section("Did not land", left),
      section("Landed", landed),
      section("Needed no change", unchanged),
    )
  }),
})
