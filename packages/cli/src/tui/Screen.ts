/** Takes over the terminal, and gives it back as it was. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { emitKeypressEvents, type Interface, type Key as Keypress } from "node:readline"
import { paintOut } from "../terminal/Output.ts"
import type { Size } from "./Frame.ts"
import type { Key } from "./Keys.ts"
import type { StyledLine } from "./Layout.ts"

/** The alternate screen, with no cursor, no wrapping, and marks around pasted text. */
const ENTER = "\u001b[?1049h\u001b[?25l\u001b[?7l\u001b[?2004h"
const LEAVE = "\u001b[?2004l\u001b[?7h\u001b[?25h\u001b[?1049l"
/** How long a lone Esc waits for the rest of a sequence. Node's own half second feels stuck. */
const ESCAPE_MS = 50
const NAMES = new Map(Object.entries({ return: "enter", escape: "esc" }))

export interface Listeners {
  readonly onKey: (key: Key) => void
  readonly onResize: () => void
  /** A signal has come, or the terminal has gone. */
  readonly onEnd: () => void
}

/** Draws a frame of the terminal's size, and writes only the lines that have changed. */
export type Draw = (frameOf: (size: Size) => ReadonlyArray<StyledLine>) => void

/** Pasted text is one key, so that none of its letters is taken for a command. */
const decoder = (onKey: Listeners["onKey"]): ((typed: string | undefined, keypress: Keypress) => void) => {
  let pasted: string | undefined
  return (typed = "", { name = "", ctrl, meta }) => {
    if (name === "paste-start") pasted = ""
    else if (name === "paste-end") {
      onKey({ name: "paste", text: (pasted ?? "").replaceAll(/\r\n?/g, "\n") })
      pasted = undefined
    } else if (pasted !== undefined) pasted += typed
    else {
      const modifier = ctrl ? "ctrl-" : meta && name !== "escape" ? "alt-" : ""
      onKey({ name: modifier + (NAMES.get(name) ?? name), text: /\p{Cc}/u.test(typed) ? "" : typed })
    }
  }
}

/** Holds the terminal until the scope closes. */
export const takeOver = ({ onKey, onResize, onEnd }: Listeners): Effect.Effect<Draw, never, Scope.Scope> => {
  const { stdin, stdout } = process
  let drawn: ReadonlyArray<string> = []
  const listeners: ReadonlyArray<readonly [NodeJS.EventEmitter, string, Parameters<NodeJS.EventEmitter["on"]>[1]]> = [
    [stdin, "keypress", decoder(onKey)],
    [stdin, "end", onEnd],
    [stdout, "resize", () => ((drawn = []), onResize())],
    ...["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => [process, signal, onEnd] as const),
  ]
  const draw: Draw = (frameOf) => {
    const lines = frameOf({ columns: stdout.columns || 80, rows: stdout.rows || 24 }).map((line) =>
      line.map(([text, style]) => (style === undefined ? text : paintOut(style, text))).join(""),
    )
    const changes = lines.map((line, at) => (line === drawn[at] ? "" : `\u001b[${at + 1}H${line}\u001b[K`)).join("")
    if (changes !== "") stdout.write(changes)
    drawn = lines
  }
  const enter = (): Draw => {
    emitKeypressEvents(stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface)
    // This listener is never removed, because leaving raw mode also fails once the terminal has gone.
    stdin.on("error", onEnd).setRawMode(true)
    for (const [emitter, event, listener] of listeners) emitter.on(event, listener)
    stdout.write(ENTER)
    return draw
  }
  const leave = (): void => {
    stdout.write(LEAVE)
    stdin.setRawMode(false).pause()
    for (const [emitter, event, listener] of listeners) emitter.off(event, listener)
  }
  return Effect.acquireRelease(Effect.sync(enter), () => Effect.sync(leave))
}
