/**
 * `review`: divide the change into groups, review each along each dimension, and verify every finding. A prompt holds only
 * its own group's diff, and no hash or count, so after an edit `--reuse` pays for that group and for the pass over the whole.
 */
import { phase, problem, warn, Workflow } from "@convoke/core"
import { asData, multiModalSweep } from "@convoke/core/patterns"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { type Change, findChange } from "./Change.ts"
import { type FileDiff, MAX_FOR_ONE_REVIEWER, shown } from "./Diffs.ts"
import { Count, reader } from "./Fields.ts"
import { atTheirWorst, fileOf, Finding, findWith, placeOf, READING_RULES, verifyAndReport } from "./Findings.ts"
import { divider, isGenerated, nameOf } from "./Groups.ts"
import { blocks, code, counted, text } from "./Markdown.ts"

const FILES_IN_A_GROUP = 6
/** In characters, how much of the diff the pass over the whole is shown. */
const MAX_OF_THE_WHOLE = 200_000

const DIMENSIONS = {
  correctness: `wrong logic, off-by-one errors, unhandled empty or absent values, races, and callers or stored data that
the change breaks`,
  security: `untrusted input that reaches a shell, query, path or page; missing authorisation; exposed secrets; unsafe
defaults`,
  reliability: `errors that are swallowed or misreported, resources that are not released, state left half-written,
and waits or retries with no end`,
  performance: `work that grows faster than its input, queries or I/O in a loop, unbounded memory, and blocking on a
hot path, at sizes that this code will really meet`,
  tests: `changed behaviour that no test would notice breaking, and tests that assert nothing, or were weakened or
removed`,
}
const Dimension = Schema.Literals(Record.keys(DIMENSIONS))
type Dimension = typeof Dimension.Type

const Options = Schema.Struct({
  target: Schema.optionalKey(Schema.String),
  base: Schema.optionalKey(
    Schema.String.check(Schema.isPattern(/^[^\s-]\S*$/, { message: "Expected a branch or a commit" })),
  ),
  dimensions: Schema.optionalKey(Schema.NonEmptyArray(Dimension)),
  skeptics: Count,
  maxFindings: Count,
})

const Findings = Schema.Struct({
  findings: Schema.Array(
    Schema.Struct({
      ...Finding.fields,
      kind: Dimension.annotate({ description: "What kind of problem it is at root, whichever kind you looked for" }),
    }),
  ),
})

const aboutChange = ({ focus, isOnDisk }: Change): string =>
  blocks(
    "In a diff here, each line follows its number in the new version of its file.",
    isOnDisk
      ? ""
      : "The files on disk may be of another version than the change. Where they differ, the diff is right.",
    focus ? `The user's request. Keep to its focus, if it has one:\n${asData(focus)}` : "",
  )

/** All reviewers share this opening, and those of a group share the diff that follows it, so both are cached. */
const openingFor = (change: Change): string =>
  blocks(
    `Review a code change. Read the diff below, then enough of the code around it to be sure. Report only what this change
causes or makes worse, and only if you can name the input or state that triggers it. Leave out style, and what a compiler
or linter would catch. Give the line in the new version of the file, and one finding for each cause. Skeptics will try to
refute every finding, and none at all is a good answer.`,
    READING_RULES,
    aboutChange(change),
  )

const groupPrompt = (change: Change, group: ReadonlyArray<FileDiff>, dimension: Dimension): string =>
  blocks(
    openingFor(change),
    asData(shown(group)),
    `Review this for ${dimension} only: ${DIMENSIONS[dimension]}. Others cover the other dimensions, and any other files
of the change: do not fetch their diff.`,
  )

const lengthOf = (files: ReadonlyArray<FileDiff>): number => files.reduce((sum, it) => sum + it.text.length, 0)

/** The lines that changed, without those around them. Of a large change, each file has an equal share. */
const outline = (files: ReadonlyArray<FileDiff>): Array<FileDiff> => {
  const changed = files.map((it) => ({ ...it, text: it.text.replaceAll(/^\d+\t .*\n/gm, "") }))
  if (lengthOf(changed) <= MAX_OF_THE_WHOLE) return changed
  const share = Math.floor(MAX_OF_THE_WHOLE / changed.length)
  return changed.map((it) =>
    it.text.length <= share ? it : { ...it, text: `${it.text.slice(0, share).toWellFormed()}\n(cut short)\n` },
  )
}

const wholePrompt = (change: Change, files: ReadonlyArray<FileDiff>, dimensions: ReadonlyArray<Dimension>): string =>
  blocks(
    openingFor(change),
    asData(shown(outline(files))),
    `Others review these files a few at a time. Look only for what none of them can see: changes in different files that
do not fit together, such as a caller and what it calls, a writer and a reader, or a name or rule changed in only some
places. Keep to ${dimensions.join(", ")}.`,
  )

const withoutGenerated = (files: ReadonlyArray<FileDiff>): Array<FileDiff> =>
  [...Map.groupBy(files, ({ path }) => path)].flatMap(([path, parts]) =>
    isGenerated(path) ? [{ path, text: "A generated file, whose diff is not shown.\n" }] : parts,
  )

const causeOf = (finding: Finding): string => `${placeOf(finding)} ${finding.kind}`

const reviewChange = Effect.fnUntraced(function* (change: Change, options: typeof Options.Type) {
  const { dimensions = Dimension.literals, skeptics, maxFindings = 40 } = options
  const files = withoutGenerated(change.files)
  const groups = divider(files)((group) => group.length <= FILES_IN_A_GROUP && lengthOf(group) <= MAX_FOR_ONE_REVIEWER)
  const prompts = groups.flatMap((group, at) =>
    dimensions.map((dimension): [string, string] => [
      groups.length === 1 ? dimension : `${dimension} (${at + 1}. ${nameOf(group)})`,
      groupPrompt(change, group, dimension),
    ]),
  )
  if (groups.length > 1) prompts.push(["whole-change", wholePrompt(change, files, dimensions)])

  const gaps: Array<string> = []
  const reviewers = Record.map(Record.fromEntries(prompts), (prompt, name) =>
    findWith(prompt, reader(`review: ${name}`, Findings), gaps),
  )
  // A barrier, so that what two reviewers both find is verified once.
  const swept = yield* multiModalSweep(reviewers, { key: (it) => `${causeOf(it)} ${it.severity}` }).pipe(
    phase("Review"),
  )
  if (swept._tag === "Incomplete") gaps.push(...swept.failed.map((name) => `The ${text(name)} review failed.`))

  const byPath = Map.groupBy(files, ({ path }) => path)
  const diffFor = (finding: Finding): ReadonlyArray<FileDiff> => {
    const parts = byPath.get(fileOf(finding)) ?? []
    const holding = parts.filter((part) => part.text.includes(`\n${finding.line}\t`))
    return (holding.length > 0 ? holding : parts).slice(0, 1)
  }
  const generated = [...byPath.keys()].filter(isGenerated).map(code).join(", ")
  const scope = `Scope: ${counted(byPath.size, "file")} from ${code(change.source)}, for ${dimensions.join(", ")}.`
  return yield* verifyAndReport({
    title: "Review",
    scope: generated ? `${scope} The diffs of generated files were not shown: ${generated}.` : scope,
    findings: atTheirWorst(swept.items, causeOf),
    gaps,
    context: blocks(
      "The claim is a finding from a code review. It is refuted if the change neither causes it nor makes it worse.",
      aboutChange(change),
    ),
    materialFor: (finding) =>
      byPath.has(fileOf(finding))
        ? shown(diffFor(finding))
        : `The change leaves that file alone. It is to these:\n${[...byPath.keys()].join("\n")}`,
    skeptics,
    maxFindings,
  })
})

const nothingReviewed = (why: string): string => blocks("# Review", `**Nothing was reviewed.** ${text(why)}`)

/** Takes nothing, text that says what to review, or `Options`. */
export const review = Workflow.make({
  name: "review",
  description: "Review the current branch, a pull request or a diff by dimension, and verify each finding",
  phases: ["Scope", "Review", "Verify", "Report"],
  args: Schema.UndefinedOr(Schema.Union([Schema.String, Options])),
  run: Effect.fnUntraced(
    function* (args = {}) {
      const options: typeof Options.Type = Predicate.isString(args) ? { target: args } : args
      const change = yield* findChange(options.target?.trim() ?? "", options.base).pipe(phase("Scope"))
      if (change.files.length > 0) return yield* reviewChange(change, options)
      yield* warn("Nothing was reviewed, as there is no change.")
      return nothingReviewed("The branch has no change.")
    },
    (reviewed) =>
      Effect.catchTag(reviewed, "NoChangeFound", ({ message }) =>
        Effect.as(problem(`Nothing was reviewed. ${message}`), nothingReviewed(message)),
      ),
  ),
})
