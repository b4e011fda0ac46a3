/** OpenAI's Batch API, for Responses: https://platform.openai.com/docs/guides/batch */
import {
  type BackendError,
  type BatchApi,
  BatchRefused,
  type BatchReply,
  type BatchRequest,
} from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { BatchCreateParams, Batch as OpenAiBatch } from "openai/resources/batches"
import type { Response as OpenAiResponse } from "openai/resources/responses/responses"
import { preparePrice } from "../../models/Prices.ts"
import { asRefusal, asSubmitFailure, batchClient, CLOCK_SLACK_MS, orError, paramsOf } from "../api/BatchClient.ts"
import { chargesOf } from "../api/Charges.ts"
import type { Served, Server } from "../api/Provider.ts"
import { classify } from "../api/StreamRequest.ts"
import { failure } from "../kit/Failures.ts"
import { maybe, Text } from "../kit/LenientFields.ts"
import { readOpenAiError } from "./OpenAiErrors.ts"

const ENDPOINT = "/v1/responses"
const DAY_SECONDS = 24 * 60 * 60

const Fault = Schema.Struct({ code: Text, message: Text })
const Batch = Schema.Struct({
  id: Schema.String,
  created_at: Schema.Finite,
  status: Schema.String,
  metadata: maybe(Schema.Record(Schema.String, Schema.Unknown)),
  errors: maybe(Schema.Struct({ data: maybe(Schema.Array(Fault)) })),
  output_file_id: Text,
  error_file_id: Text,
} satisfies Partial<Record<keyof OpenAiBatch, Schema.Top>>)

const Line = Schema.Struct({
  custom_id: Schema.String,
  response: maybe(Schema.Struct({ status_code: Schema.Finite, body: Schema.Json })),
  error: maybe(Fault),
})

type Stage = "running" | "ending" | "ended" | "refused"

const STAGES: Readonly<Record<string, Stage>> = {
  validating: "running",
  in_progress: "running",
  finalizing: "ending",
  cancelling: "ending",
  completed: "ended",
  expired: "ended",
  cancelled: "ended",
  failed: "refused",
} satisfies Record<OpenAiBatch["status"], Stage>

/** The stream that would have carried a response. */
const eventsOf = (response: OpenAiResponse): Array<object> => [
  ...(response.output ?? []).flatMap((item, output_index) =>
    ["added", "done"].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item })),
  ),
  {
    type: `response.${response.status === "failed" || response.status === "incomplete" ? response.status : "completed"}`,
    response: { ...response, output: [] },
  },
]

const chargesFor = (model: string, { usage, status }: OpenAiResponse): BatchReply["charges"] => {
  if (!usage && status === "failed") return []
  const { cached_tokens: cacheRead = 0, cache_write_tokens: cacheWrite = 0 } = usage?.input_tokens_details ?? {}
  const input = Math.max(0, (usage?.input_tokens ?? 0) - cacheRead - cacheWrite)
  return chargesOf(model, { input, output: usage?.output_tokens ?? 0, cacheRead, cacheWrite })
}

const replyOf = (model: string, { response, error }: typeof Line.Type): BatchReply | undefined => {
  const reply = (served: Served, charges: BatchReply["charges"] = []): BatchReply => ({
    value: served as Schema.Json,
    charges,
  })
  if (!response) {
    const text = JSON.stringify({ error })
    const neverRan = error?.code === "batch_expired" || error?.code === "batch_cancelled"
    return neverRan ? undefined : reply({ _tag: "Error", status: readOpenAiError(text, 0)?.status ?? 500, error: text })
  }
  if (response.status_code !== 200)
    return reply({ _tag: "Error", status: response.status_code, error: JSON.stringify(response.body) })
  const body = response.body as unknown as OpenAiResponse
  return reply({ _tag: "Stream", events: eventsOf(body) }, chargesFor(model, body))
}

/** The form that uploads the requests. The file is needed for a day, and would otherwise be kept for 30. */
const formOf = async (tag: string, requests: ReadonlyMap<string, BatchRequest>) => {
  const lines = Array.from(
    requests,
    ([custom_id, request]) =>
      `${JSON.stringify({ custom_id, method: "POST", url: ENDPOINT, body: paramsOf(request) })}\n`,
  )
  const form = new FormData()
  form.set("purpose", "batch")
  form.set("expires_after[anchor]", "created_at")
  form.set("expires_after[seconds]", String(2 * DAY_SECONDS))
  form.set("file", new Blob(lines), `${tag}.jsonl`)
  const encoded = new Response(form)
  return {
    headers: { "content-type": encoded.headers.get("content-type")! },
    body: Buffer.from(await encoded.arrayBuffer()),
  }
}

const pathOf = (id: string): string => `/batches/${encodeURIComponent(id)}`

/** Fails if the server has no such API. */
export const openAiBatches = (name: string, server: Server): Effect.Effect<BatchApi, BackendError> => {
  const client = batchClient(server, readOpenAiError)

  /** A batch that fails its validation runs nothing. The account's limit on queued tokens shows only here. */
  const refusalOf = (model: string, { code, message }: typeof Fault.Type = {}): BatchRefused => {
    const isTooLarge = code === "token_limit_exceeded"
    const body = JSON.stringify({ error: { code, message: message ?? "The batch failed" } })
    const refused = { status: isTooLarge ? 429 : 400, retryAfter: undefined, body }
    return new BatchRefused({
      error: classify(server, model, refused, readOpenAiError).failure ?? failure("rejected", body),
      isTooLarge,
    })
  }

  return Effect.as(client.probe(name, "/batches?limit=1"), {
    mostRequests: 50_000,
    mostBytes: 200_000_000,
    priceShare: 0.5,
    keptMs: 30 * DAY_SECONDS * 1000,
    submit: Effect.fnUntraced(function* (tag, requests) {
      const form = yield* Effect.promise(() => formOf(tag, requests))
      const upload = client.json(Schema.Struct({ id: Schema.String }), { path: "/files", ...form })
      const file = yield* Effect.mapError(upload, asRefusal)
      const params: BatchCreateParams = {
        input_file_id: file.id,
        endpoint: ENDPOINT,
        completion_window: "24h",
        metadata: { convoke: tag },
      }
      const created = client.json(Batch, { path: "/batches", body: JSON.stringify(params) })
      return (yield* Effect.mapError(created, asSubmitFailure)).id
    }),
    find: Effect.fnUntraced(function* ({ tag, openedAt }) {
      const recent = yield* client.listed(
        Batch,
        (last) => `/batches?limit=100${last ? `&after=${encodeURIComponent(last)}` : ""}`,
        (batch) => batch.created_at * 1000 < openedAt - CLOCK_SLACK_MS,
      )
      return recent.find(({ metadata }) => metadata?.convoke === tag) ?? ("absent" as const)
    }, orError),
    collect: Effect.fnUntraced(function* (id: string, model: string) {
      const batch = yield* client.json(Batch, { path: pathOf(id) })
      const files = [batch.output_file_id, batch.error_file_id].flatMap((file) => file ?? [])
      const stage = STAGES[batch.status]
      if (stage === "refused" && files.length === 0) return yield* refusalOf(model, batch.errors?.data?.[0])
      if (stage !== "ended" && stage !== "refused") return undefined
      yield* preparePrice(model)
      const replies = new Map<string, BatchReply>()
      for (const file of files) {
        for (const line of yield* Stream.runCollect(client.lines(Line, `/files/${encodeURIComponent(file)}/content`))) {
          const reply = replyOf(model, line)
          if (reply) replies.set(line.custom_id, reply)
        }
      }
      return replies
    }, orError),
    cancel: Effect.fnUntraced(function* (id: string) {
      const { status } = yield* client.json(Batch, { path: pathOf(id) })
      if (STAGES[status] === "running") yield* client.json(Batch, { path: `${pathOf(id)}/cancel`, body: "" })
    }, orError),
  } satisfies BatchApi)
}
