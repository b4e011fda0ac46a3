/** What an agent that must start over is told of its earlier tries, so that it does not make their changes again. */
import { clip, clipFields } from "../../run/Readable.ts"
import type { PastWrite, Progress } from "./Progress.ts"

const MAX_LISTED = 100
const [FIELD_LENGTH, INPUT_LENGTH] = [200, 600]

const OPENING = `An earlier try at this task was stopped before it had answered, and its changes are still there. Look \
at how things stand now, and make only the changes that are left. Repeat any check whose result you need.`

const lineOf = ({ use, ended }: PastWrite): string =>
  `- ${use.tool} ${clip(JSON.stringify(clipFields(use.input, FIELD_LENGTH)), INPUT_LENGTH)}: ${ended ?? "interrupted"}`

const noteOf = (opening: string, { changes, mayHaveChanged }: Pick<Progress, "changes" | "mayHaveChanged">): string => {
  if (changes.length === 0) return mayHaveChanged ? `\n\n${opening} What it changed is not known.` : ""
  const left = changes.length - MAX_LISTED
  const lines = [...(left > 0 ? [`- (${left} earlier uses)`] : []), ...changes.slice(-MAX_LISTED).map(lineOf)]
  return `\n\n${opening} These are its uses of tools that can change something, in order:\n${lines.join("\n")}`
}

/** The prompt as the workflow gave it. */
export const withoutRestartNote = (prompt: string): string => prompt.split(`\n\n${OPENING}`, 1)[0]!

/** The text to add to the prompt. It is empty if nothing can have changed. */
export const restartNote = (progress: Progress): string => noteOf(OPENING, progress)

const FAILED_SEND = `Work on another message, which you are not shown, ended with no answer. Its changes are still there.`

/** The same for the send after some that failed. */
export const failedSendNote = (failures: ReadonlyArray<Progress>): string =>
  noteOf(FAILED_SEND, {
    changes: failures.flatMap(({ changes }) => changes),
    mayHaveChanged: failures.some(({ mayHaveChanged }) => mayHaveChanged),
  })
