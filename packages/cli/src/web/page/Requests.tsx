/** The cards of the questions and the requests for tools that wait for a person. A shared page has none. */
import { type EventOf, RunState } from "@convoke/core/engine"
import type { RefObject, VNode } from "preact"
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks"
import { count, jsonText, oneLine, plain } from "../../terminal/Text.ts"
import { linkTo, type Run } from "./Hooks.ts"
import { figure, Verbatim } from "./Parts.tsx"
import { send } from "./Source.ts"
import { singleClick, useSteering } from "./UseSteering.tsx"

const MAX_REQUESTS = 5
/** Longer than a person takes to notice that what they were about to click has changed. */
const SETTLING_MS = 800

interface CallProps {
  readonly run: Run
  readonly call: RunState.CallState
}

const Question = ({ run, call }: CallProps): VNode => {
  const [text, setText] = useState("")
  const { steer, feedback } = useSteering(text)
  const { schema } = (run.history.questions.get(call.id) ?? {}) as { readonly schema?: unknown }
  const answer = (event: Event): void => {
    event.preventDefault()
    if (text.trim() !== "") steer(() => send(run.id, { _tag: "Answer", call: call.id, text }))
  }
  return (
    <form class="card request" aria-label="Question" onSubmit={answer}>
      <h2>The workflow asks</h2>
      <p class="question">{plain(call.label)}</p>
      {schema !== undefined && (
        <p class="soft">
          The answer must fit <code>{jsonText(schema)}</code>
        </p>
      )}
      <div class="buttons">
        <textarea
          aria-label="Your answer"
          placeholder={`${schema === undefined ? "Text" : "Text or JSON"}. Shift+Enter starts a new line`}
          rows={Math.min(10, text.split("\n").length + 1)}
          required
          onInput={({ currentTarget }) => setText(currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && answer(event)}
        />
        <button class="primary">Answer</button>
      </div>
      {feedback}
    </form>
  )
}

const StoredAnswer = ({ call }: Pick<CallProps, "call">): VNode => (
  <section class="card request" aria-label="Stored answer">
    <p class="question">{plain(call.label)}</p>
    <Verbatim value={JSON.parse(call.answerLeft!)} />
    <p role="status">Your answer is stored. Resume the run to go on.</p>
  </section>
)

/** Whether an element has stayed in its place on the page for long enough that a click on it is meant for it. */
const useSettled = (element: RefObject<HTMLElement | null>): boolean => {
  const [top, setTop] = useState<number>()
  const [isSettled, setSettled] = useState(false)
  useLayoutEffect(() => setTop(element.current!.offsetTop))
  useLayoutEffect(() => {
    setSettled(false)
    const timer = setTimeout(() => setSettled(true), SETTLING_MS)
    return () => clearTimeout(timer)
  }, [top])
  return isSettled
}

const Permission = ({ run, call, asking }: CallProps & { readonly asking: EventOf<"PermissionAsked"> }): VNode => {
  const { steer, feedback } = useSteering()
  const buttons = useRef<HTMLDivElement>(null)
  const isSettled = useSettled(buttons)
  const { tool, input, allow } = asking
  const choice = (text: string, value: boolean | "run", look?: string): VNode => {
    const reply = (): void => steer(() => send(run.id, { _tag: "Reply", call: call.id, value, askedAt: asking.at }))
    return (
      <button class={look} aria-disabled={!isSettled} onClick={isSettled ? singleClick(reply) : undefined}>
        {text}
      </button>
    )
  }
  return (
    <section class="card request" aria-label="Request for a tool">
      <h2>
        <a href={linkTo(run.id, call.id)}>{oneLine(call.label)}</a> asks to use {oneLine(tool)}
      </h2>
      <Verbatim value={input} most={Infinity} />
      <div ref={buttons} class="buttons">
        {choice("Allow once", true, "primary")}
        {choice("Allow for this run", "run")}
        {choice("Deny", false)}
        <span class="soft">
          For the run, every agent gets <code>{plain(allow.join(", "))}</code>
        </span>
      </div>
      {feedback}
    </section>
  )
}

/**
 * Keeps what is typed for a question from acting as shortcuts. A new question takes the focus, and between two
 * questions the region holds it, until Esc or the attempt's end.
 */
const useTypingFocus = (region: RefObject<HTMLElement | null>, questions: string, isRunning: boolean): void => {
  // This is read before the page changes, as the focus is lost with the card that had it.
  const wasAnswering = document.activeElement?.closest(".requests form")
  useLayoutEffect(() => {
    const holder = region.current!
    if (document.activeElement?.closest("input, dialog, .request, .panel")) return
    const next = holder.querySelector("textarea") ?? (wasAnswering && isRunning ? holder : undefined)
    if (next) next.focus({ preventScroll: true })
    else if (!isRunning) holder.blur()
  }, [questions, isRunning])
}

const useInSight = (element: RefObject<HTMLElement | null>): boolean => {
  const [isInSight, setInSight] = useState(true)
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => setInSight(entries.at(-1)!.isIntersecting))
    observer.observe(element.current!)
    return () => observer.disconnect()
  }, [])
  return isInSight
}

/** The cards, oldest first, and a way to them while they are off the screen. */
export const Requests = ({ run, open }: { run: Run; open: ReadonlyArray<RunState.CallState> }): VNode => {
  const { calls, attempt, status } = run.state
  const region = useRef<HTMLDivElement>(null)
  const isInSight = useInSight(region)
  const shown = open.slice(0, MAX_REQUESTS)
  const stored = useMemo(
    () =>
      status === "running"
        ? []
        : [...calls.values()].filter(
            (call) => call.attempt === attempt && call.status === "stopped" && RunState.isAnswered(call),
          ),
    [run],
  )
  useTypingFocus(region, shown.flatMap(({ id, asking }) => (asking ? [] : id)).join(), status === "running")
  const reveal = (): void => {
    location.hash = linkTo(run.id)
    scrollTo(0, 0)
  }
  return (
    <div
      ref={region}
      class="requests"
      aria-live="polite"
      tabIndex={-1}
      onKeyDown={({ key, target }) => key === "Escape" && (target as HTMLElement).blur()}
    >
      {shown.map((call) =>
        call.asking ? (
          // Each request gets buttons of its own, so that a second key press cannot allow the next one unseen.
          <Permission key={`${call.id}@${call.asking.at}`} run={run} call={call} asking={call.asking} />
        ) : (
          <Question key={call.id} run={run} call={call} />
        ),
      )}
      {open.length > MAX_REQUESTS && <p class="soft">{figure(open.length - MAX_REQUESTS)} more wait behind these.</p>}
      {stored.map((call) => (
        <StoredAnswer key={call.id} call={call} />
      ))}
      {open.length > 0 && !isInSight && (
        <button class="summons" onClick={reveal}>
          Needs you: {count(open.length, "request")} ↑
        </button>
      )}
    </div>
  )
}
