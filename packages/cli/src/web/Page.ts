/** `show --html`. */
import type { JournalError } from "@convoke/core/engine"
import { Rejected, Runs } from "@convoke/runtime"
import { reject } from "@convoke/runtime/host"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { commandFor } from "../terminal/Invocation.ts"
import { documentFor } from "./Document.ts"
import { sharedEvents } from "./Shared.ts"

/** A browser reads the page's data as one string. */
const MAX_MEGABYTES = 80

/** A run as it stands, as one self-contained page. */
export const pageFor = Effect.fnUntraced(function* (
  run: string,
): Effect.fn.Return<string, Rejected | JournalError, Runs> {
  const stored = yield* Stream.runHead(Stream.chunks((yield* Runs).follow(run)))
  const events = sharedEvents(Option.toArray(stored).flat())
  let size = 0
  if (events.some((event) => (size += JSON.stringify(event).length) > MAX_MEGABYTES * 1e6)) {
    const message = `Run ${run} is over ${MAX_MEGABYTES} MB, the limit of one page. See it with: ${commandFor("ui", run)}`
    return yield* reject(message)
  }
  return documentFor({ run, takenAt: yield* Clock.currentTimeMillis, events }).html
})
