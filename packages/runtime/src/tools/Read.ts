import { mimeTypeOf, SIGNATURE_BYTES, toMedia, whyTooLarge } from "@convoke/core/engine"
import * as NodeStream from "@effect/platform-node/NodeStream"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Fs from "node:fs"
import { assertText, missing, statFile, targetOf } from "./FileChecks.ts"
import { attempt, type ToolRun, type Shown, toolFailure } from "./LocalTool.ts"
import { lines, page } from "./Paging.ts"
import * as Spec from "./Specs.ts"

const DEFAULT_LINES = 2000

const startOf = (file: string): Uint8Array => {
  const [start, descriptor] = [Buffer.alloc(SIGNATURE_BYTES), Fs.openSync(file, "r")]
  try {
    return start.subarray(0, Fs.readSync(descriptor, start))
  } finally {
    Fs.closeSync(descriptor)
  }
}

/** The file, if it is an image or a PDF. Throws if no model would take one so large. */
const asMedia = (file: string, size: number): Shown | undefined => {
  const mimeType = mimeTypeOf(startOf(file))
  if (mimeType === undefined) return undefined
  const problem = whyTooLarge(mimeType, size)
  if (problem !== undefined) throw toolFailure(`${file} ${problem}`)
  return { output: `[${mimeType}, ${size} bytes.]`, media: [toMedia(mimeType, Fs.readFileSync(file))] }
}

/** Shows an image, a PDF, or a page of a text file, however large the file is. */
export const read: ToolRun<typeof Spec.Read> = Effect.fnUntraced(function* ({ offset, limit }, agent) {
  const file = targetOf(agent)
  const stats = yield* attempt(() => statFile(file))
  if (stats === undefined) return yield* missing(file)
  const media = yield* attempt(() => asMedia(file, stats.size))
  if (media) return media
  const bytes = NodeStream.fromReadable({ evaluate: () => Fs.createReadStream(file), onError: toolFailure }).pipe(
    Stream.mapEffect((chunk, at) =>
      at > 0
        ? Effect.succeed(chunk)
        : Effect.as(
            attempt(() => assertText(file, chunk)),
            chunk,
          ),
    ),
  )
  const first = offset || 1
  const shown = yield* page(lines(bytes, "\n", Spec.MAX_LINE_LENGTH), first - 1, limit || DEFAULT_LINES)
  if (shown.lines.length === 0) return first === 1 ? "[The file is empty.]" : `[The file ends before line ${first}.]`
  const numbered = shown.lines.map((line, at) => `${first + at}\t${line}`).join("\n")
  return shown.more ? `${numbered}\n[There is more: go on with offset ${first + shown.lines.length}.]` : numbered
})
