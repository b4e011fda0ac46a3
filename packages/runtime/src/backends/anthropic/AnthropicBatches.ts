/** Anthropic's Message Batches: https://platform.claude.com/docs/en/build-with-claude/batch-processing */
import type { BatchCreateParams, MessageBatch, MessageBatchResult } from "@anthropic-ai/sdk/resources/messages/batches"
import type { Message, RawMessageStreamEvent } from "@anthropic-ai/sdk/resources/messages/messages"
import type { BackendError, BatchApi, BatchReply } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { asSubmitFailure, batchClient, CLOCK_SLACK_MS, orError, paramsOf } from "../api/BatchClient.ts"
import type { Served, Server } from "../api/Provider.ts"
import { failure } from "../kit/Failures.ts"
import { readAnthropicError } from "./AnthropicErrors.ts"
import { chargesFor, makeWarm } from "./BatchWarming.ts"
import { versionHeaders } from "./Platform.ts"

const BATCHES = "/messages/batches"

const Batch = Schema.Struct({
  id: Schema.String,
  created_at: Schema.String,
  processing_status: Schema.String,
  request_counts: Schema.Record(Schema.String, Schema.Finite),
} satisfies Partial<Record<keyof MessageBatch, Schema.Top>>)
type Batch = typeof Batch.Type

const Line = Schema.Struct({ custom_id: Schema.String, result: Schema.Record(Schema.String, Schema.Json) })

const sizeOf = (batch: Batch): number => Object.values(batch.request_counts).reduce((sum, count) => sum + count, 0)
const hasEnded = (batch: Batch): boolean =>
  batch.processing_status === ("ended" satisfies MessageBatch["processing_status"])
const pathOf = (id: string): string => `${BATCHES}/${encodeURIComponent(id)}`

/** The stream that would have carried a message. Each block comes whole, but a tool's input must come as a delta. */
const eventsOf = ({ content, ...message }: Message): Array<object> => [
  { type: "message_start", message: { ...message, content: [] } } satisfies RawMessageStreamEvent,
  ...content.flatMap((block, index): Array<RawMessageStreamEvent> => {
    const input = block.type === "tool_use" ? [JSON.stringify(block.input)] : []
    return [
      { type: "content_block_start", index, content_block: block },
      ...input.map((json): RawMessageStreamEvent => ({
        type: "content_block_delta",
        index,
        delta: { type: "input_json_delta", partial_json: json },
      })),
      { type: "content_block_stop", index },
    ]
  }),
  { type: "message_delta", delta: message, usage: message.usage },
  { type: "message_stop" },
]

const replyOf = (model: string, result: MessageBatchResult): BatchReply | undefined => {
  const reply = (served: Served, charges: BatchReply["charges"]): BatchReply => ({
    value: served as Schema.Json,
    charges,
  })
  if (result.type === "succeeded")
    return reply({ _tag: "Stream", events: eventsOf(result.message) }, chargesFor(model, result.message.usage))
  if (result.type !== "errored") return undefined
  const error = JSON.stringify(result.error)
  return reply({ _tag: "Error", status: readAnthropicError(error, 0)?.status ?? 500, error }, [])
}

/** Fails if the server has no such API, as most gateways do not. */
export const anthropicBatches = (name: string, server: Server): Effect.Effect<BatchApi, BackendError> => {
  const client = batchClient(server, readAnthropicError, versionHeaders([]))
  // Never `results_url`, which could lead the key to another host.
  const resultsOf = (id: string) => client.lines(Line, `${pathOf(id)}/results`)
  /** By batch, the id of one of its requests. A batch has no name of the sender's, so only that tells whose it is. */
  const samples = new Map<string, string>()

  return Effect.as(client.probe(name, `${BATCHES}?limit=1`), {
    mostRequests: 100_000,
    mostBytes: 256_000_000,
    priceShare: 0.5,
    keptMs: 29 * 24 * 60 * 60_000,
    warm: makeWarm(client),
    submit: (_, requests) =>
      Effect.suspend(() => {
        const body: BatchCreateParams = {
          requests: Array.from(requests, ([custom_id, request]) => ({ custom_id, params: paramsOf(request) })),
        }
        const headers = JSON.parse(requests.values().next().value!.variant)
        const created = client.json(Batch, { path: BATCHES, body: JSON.stringify(body), headers })
        return Effect.mapBoth(created, { onSuccess: ({ id }) => id, onFailure: asSubmitFailure })
      }),
    find: Effect.fnUntraced(function* ({ tag, size, openedAt }) {
      const lateness = (batch: Batch): number => Date.parse(batch.created_at) - openedAt
      const recent = yield* client.listed(
        Batch,
        (last) => `${BATCHES}?limit=1000${last ? `&after_id=${encodeURIComponent(last)}` : ""}`,
        (batch) => lateness(batch) < -CLOCK_SLACK_MS,
      )
      const alike = recent.filter((batch) => sizeOf(batch) === size && lateness(batch) < CLOCK_SLACK_MS)
      for (const { id } of alike.filter(hasEnded)) {
        if (!samples.has(id))
          samples.set(id, Option.getOrUndefined(yield* Stream.runHead(resultsOf(id)))?.custom_id ?? "")
        if (samples.get(id)!.startsWith(`${tag}-`)) return { id }
      }
      return alike.every(hasEnded) ? ("absent" as const) : ("undecided" as const)
    }, orError),
    collect: Effect.fnUntraced(function* (id: string, model: string) {
      const batch = yield* client.json(Batch, { path: pathOf(id) })
      if (!hasEnded(batch)) return undefined
      const lines = yield* Stream.runCollect(resultsOf(id))
      if (lines.length < sizeOf(batch)) return yield* failure("busy", `Only part of the results of ${id} came.`)
      return new Map(
        lines.flatMap(({ custom_id, result }) => {
          const reply = replyOf(model, result as unknown as MessageBatchResult)
          return reply ? [[custom_id, reply] as const] : []
        }),
      )
    }, orError),
    cancel: Effect.fnUntraced(function* (id: string) {
      const { processing_status: status } = yield* client.json(Batch, { path: pathOf(id) })
      if (status === "in_progress") yield* client.json(Batch, { path: `${pathOf(id)}/cancel`, body: "" })
    }, orError),
  } satisfies BatchApi)
}
