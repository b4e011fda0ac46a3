/** Images and PDFs in a conversation. pi-ai knows only images, so a PDF passes for one until its request is written. */
import { type BackendError, type Media, PDF } from "@convoke/core/engine"
import type { ImageContent, Message, TextContent } from "@earendil-works/pi-ai"
import * as Predicate from "effect/Predicate"
import { withoutThinking } from "./MakeRoom.ts"

export const contentOf = (text: string, media: ReadonlyArray<Media> = []): Array<TextContent | ImageContent> => [
  { type: "text", text },
  ...media.map((it) => ({ type: "image" as const, ...it })),
]

export const userMessage = (text: string, media?: ReadonlyArray<Media>): Message => ({
  role: "user",
  content: media?.length ? contentOf(text, media) : text,
  timestamp: 0,
})

export const hasMedia = ({ content }: Message): boolean =>
  typeof content !== "string" && content.some(({ type }) => type === "image")

/** Whether media could have caused this error. llama.cpp and Ollama answer 500 for a model that cannot see. */
export const mayBeMediaFault = ({ kind, message }: BackendError): boolean =>
  kind === "rejected" || (kind === "busy" && /\bimage|multimodal/i.test(message))

/**
 * The conversation without the media of earlier tool results or, if they have none, of the latest. Gives `undefined`
 * if no tool result has any. A prompt's media stay.
 */
export const dropMedia = (messages: ReadonlyArray<Message>, why: string): Array<Message> | undefined => {
  const first = messages.findIndex((message) => message.role === "toolResult" && hasMedia(message))
  if (first < 0) return undefined
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant")
  const end = first < lastReply ? lastReply : messages.length
  const note: TextContent = { type: "text", text: `[This file is left out, as a request with it was refused: ${why}]` }
  return withoutThinking(messages).map((message, at) =>
    at < end && message.role === "toolResult"
      ? { ...message, content: message.content.map((part) => (part.type === "image" ? note : part)) }
      : message,
  )
}

/** A block of a request to Anthropic or OpenAI. */
interface Block {
  readonly type?: string
  readonly source?: { readonly media_type?: string }
  readonly image_url?: string | { readonly url: string }
  readonly content?: unknown
  readonly output?: unknown
}

const asPdf = (block: Block): object | undefined => {
  if (block.source?.media_type === PDF) return { ...block, type: "document" }
  const url = Predicate.isString(block.image_url) ? block.image_url : block.image_url?.url
  if (!url?.startsWith(`data:${PDF};`)) return undefined
  const file = { filename: "attachment.pdf", file_data: url }
  return block.type === "input_image" ? { type: "input_file", ...file } : { type: "file", file }
}

/** A request's messages as pi-ai wrote them, with each PDF in the form that the API takes. */
export const withPdfs = <A extends object>(blocks: ReadonlyArray<A>): Array<A> =>
  blocks.map((block: Block) => {
    const key = (["content", "output"] as const).find((field) => Array.isArray(block[field]))
    return (key ? { ...block, [key]: withPdfs(block[key] as ReadonlyArray<Block>) } : (asPdf(block) ?? block)) as A
  })
