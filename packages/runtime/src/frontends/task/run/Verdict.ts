/** Reads a review. Only a well-formed verdict, or an answer that is nothing but an approving phrase, approves. */
import { normalize } from "../../../host/Files.ts"
import { blocksOf } from "../read/MarkdownBlocks.ts"

/** What a review comes to. */
export interface ReviewVerdict {
  readonly approved: boolean
  /** Its major and minor issues, or all of it if it could not be read. */
  readonly feedback: string
}

const TITLES = ["major issues", "minor issues", "nitpicks"]
const VERDICT = /^verdict:\s*(changes_requested|nits_only|no_findings)$/i
/** How many of the sections, from the first, each verdict may leave out. */
const OPTIONAL_SECTIONS: Readonly<Record<string, number>> = { changes_requested: 0, nits_only: 2, no_findings: 3 }
const NOTHING = /^(|none( found| noted)?|n ?a|not applicable|nothing( to report)?|no (issue|finding|comment)s?)$/
const APPROVAL =
  /^(approved|lgtm|looks (good|great|solid)|good to go|ship it|merge ready|ready to merge|no blockers|no blocking issues) ?[.!]?$/

/** Tells a reviewer how to answer. The form is fenced and names no one verdict, so repeating it approves nothing. */
export const VERDICT_FORM = `End your review in exactly this form, outside any code block. Under a heading with nothing to report, write None.

\`\`\`
## Major Issues
## Minor Issues
## Nitpicks

---
VERDICT: <one of the three below>
\`\`\`

The verdict is CHANGES_REQUESTED if there is a major or a minor issue, NITS_ONLY if there are only nitpicks, and NO_FINDINGS if there is nothing.`

/** Text with each run of whitespace as one space. */
export const squeeze = (text: string): string => text.replaceAll(/\s+/g, " ").trim()

/** Whether a section with that title says only that there is nothing in it. */
export const saysNothing = (body: string, title: string): boolean => {
  const words = squeeze(body.toLowerCase().replaceAll(/[\p{P}$+<=>^`|~]/gu, " "))
  return NOTHING.test(words) || ["no", "none for", "nothing for"].some((start) => words === `${start} ${title}`)
}

const readForm = (review: string): ReviewVerdict | undefined => {
  const source = normalize(review).split("\n")
  const lines = source.map((line) => line.trim())
  const blocks = blocksOf(source.join("\n"))
  for (const { kind, from, to } of blocks) if (kind === "code") lines.fill("(code)", from, to)
  const last = lines.findLastIndex((line) => VERDICT.test(line))
  const rule = lines.findLastIndex((line, index) => index < last && line !== "")
  if (lines[rule] !== "---") return undefined
  const verdict = VERDICT.exec(lines[last]!)![1]!.toLowerCase()

  // Counts only one-line headings: Markdown also takes the text just above a `---` for a heading.
  const headings = blocks
    .filter(({ kind, from, to }) => kind === "##" && to === from + 1 && from < rule)
    .map(({ text, from }) => ({ from, rank: TITLES.indexOf(squeeze(text).toLowerCase()) }))
  const end = headings.findLastIndex(({ rank }) => rank >= 0) + 1
  const start = headings.findLastIndex(({ rank }, index) => index < end && rank < 0) + 1
  const run = headings.slice(start, end)
  if (run.length === 0 || run.some(({ rank }, index) => index > 0 && rank <= run[index - 1]!.rank)) return undefined
  const holds = (some: typeof run, wanted: number): boolean => some.some(({ rank }) => rank === wanted)
  const isMissed = (rank: number): boolean =>
    !holds(run, rank) && (rank >= OPTIONAL_SECTIONS[verdict]! || holds(headings, rank))
  if (TITLES.keys().some(isMissed)) return undefined

  const issues: Array<string> = []
  for (const [index, { from, rank }] of run.entries()) {
    const to = run[index + 1]?.from ?? rule
    const body = source
      .slice(from + 1, to)
      .join("\n")
      .trim()
    if (body === "" || lines.slice(from, to).some((line) => /^(---$|verdict:)/i.test(line))) return undefined
    if (rank < 2 && !saysNothing(body, TITLES[rank]!)) issues.push(`${rank === 0 ? "Major" : "Minor"} issues:\n${body}`)
  }
  return { approved: issues.length === 0 && verdict !== "changes_requested", feedback: issues.join("\n\n") }
}

/** Decides whether a review approves, and what it leaves open. */
export const readVerdict = (review: string): ReviewVerdict =>
  readForm(review) ??
  (APPROVAL.test(squeeze(review).toLowerCase())
    ? { approved: true, feedback: "" }
    : { approved: false, feedback: review })
