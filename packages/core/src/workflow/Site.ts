import * as Result from "effect/Result"
import type { Site } from "./Engine.ts"

const FRAME = /^ {4}at (?:async )?(?:.*? \()?(?:file:\/\/)?(.+?)(?:\?\w*)?:(\d+):\d+\)?$/gm

const placesIn = (stack = ""): Array<string> =>
  Array.from(stack.matchAll(FRAME), ([, file = "", line]) => {
    const decoded = Result.try(() => decodeURIComponent(file))
    return `${Result.getOrElse(decoded, () => file)}:${line}`
  })

/** Convoke's own folder, bundled or not. A line in a pattern or a built-in workflow would tell a user nothing. */
const LIBRARY = placesIn(new Error().stack)[0]?.replace(/(workflow[/\\])?[^/\\]+$/, "")

const isUsersOwn = (place: string): boolean =>
  !(LIBRARY && place.startsWith(LIBRARY)) && !/^node:|[/\\]node_modules[/\\]/.test(place)

/** The first `file:line` in an error's stack that is the user's own. */
export const siteOf = (error: { readonly stack?: string | undefined }): string | undefined =>
  placesIn(error.stack).find(isUsersOwn)

/** Remembers who called `callee`. Only one frame is kept, and it is formatted only if asked for. */
export const callerOf = (callee: (...args: never) => unknown): Site => {
  const holder: { stack?: string } = {}
  const limit = Error.stackTraceLimit
  Error.stackTraceLimit = 1
  Error.captureStackTrace(holder, callee)
  Error.stackTraceLimit = limit
  return () => siteOf(holder)
}
