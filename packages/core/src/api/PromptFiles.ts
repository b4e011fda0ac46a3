import * as Result from "effect/Result"
import { MAX_MEDIA_BYTES, type Media, mimeTypeOf, toMedia, whyTooLarge } from "../run/Media.ts"
import { asData } from "./AsData.ts"

/** An image, a PDF or UTF-8 text. Its content decides which. */
export interface PromptFile {
  /** What the agent knows it by. */
  readonly name: string
  readonly data: Uint8Array
}

interface Attached {
  readonly prompt: string
  readonly media: ReadonlyArray<Media> | undefined
}

const textOf = (data: Uint8Array): string | undefined =>
  data.includes(0)
    ? undefined
    : Result.getOrUndefined(Result.try(() => new TextDecoder("utf-8", { fatal: true }).decode(data)))

/** Quotes text in the prompt, which every backend can carry, and names the other files there. */
export const attach = (prompt: string, files: ReadonlyArray<PromptFile> = []): Result.Result<Attached, string> => {
  if (files.some((file) => !(file?.data instanceof Uint8Array)))
    return Result.fail("each of its files must be { name, data }, with a Uint8Array or a Buffer as data.")
  if (files.reduce((sum, { data }) => sum + data.length, 0) > MAX_MEDIA_BYTES)
    return Result.fail(`its files are over the limit of ${MAX_MEDIA_BYTES / 1e6} MB in all.`)
  const parts = [prompt]
  const media: Array<Media> = []
  for (const { name, data } of files) {
    const [quoted, mimeType] = [JSON.stringify(name), mimeTypeOf(data)]
    if (mimeType === undefined) {
      const text = textOf(data)
      if (text === undefined) return Result.fail(`its file ${quoted} is not PNG, JPEG, GIF, WebP, PDF or UTF-8 text.`)
      parts.push(`The file ${quoted}:\n${asData(text)}`)
      continue
    }
    const problem = whyTooLarge(mimeType, data.length)
    if (problem !== undefined) return Result.fail(`its file ${quoted} ${problem}`)
    media.push(toMedia(mimeType, data))
    parts.push(`Attachment ${media.length} is the file ${quoted}.`)
  }
  return Result.succeed({ prompt: parts.join("\n\n"), media: media.length > 0 ? media : undefined })
}
