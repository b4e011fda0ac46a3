/**
 * What a run knows of the project's files, folded from its events: what each call looked at, and who changed what.
 * Positions are counts of events.
 */
import { type Act, type FileChange, GIT_STATE, type Look, type Origin } from "../../run/Look.ts"
import type { EventOf, RunEvent } from "../../run/RunEvent.ts"
import * as Usage from "../../run/Usage.ts"

/** What one call has seen since it last started over. A call with none is a recorded fact, and is never checked. */
export interface Sight {
  readonly looks: Array<Look>
  /** The position at which it started, or last started over. */
  readonly since: number
  /** Outside changes up to here no longer count against it. */
  checked: number
  /** Where it last did something whose reads are unknown, or 0. */
  opaqueAt: number
  /** Whether it wrote, or may have. */
  hasActed: boolean
  /** Whether it read something that cannot be looked at again, or was denied a tool. */
  sawMore: boolean
  /** Whether its backend reports every read. If not, its looks may be only some of what it saw. */
  isWatched: boolean
  /** It works in a worktree or on a worker, where the files stay as they were. */
  isInCopy: boolean
  /** The backend and model of its latest try. */
  model: string | undefined
  /** The files that it wrote by name. */
  edited: Set<string> | undefined
  /** What its answer cost, and where that was paid for, if another run may have it. */
  usage: Usage.Usage
  origin: Origin | undefined
}

export interface SurveyedChange extends FileChange {
  readonly position: number
  readonly attempt: number
}

export const originId = ({ run, call, attempt }: Origin): string => `${run} ${call} ${attempt}`

export class Evidence {
  readonly sights = new Map<number, Sight>()
  /** For `Looks.survey`. It is empty until the first survey. */
  readonly known = new Map<string, string>()
  /** Oldest first. */
  readonly changes: Array<SurveyedChange> = []
  /** The origins of the answers that the run has had. */
  readonly origins = new Set<string>()
  /** By open call, where it was requested. */
  readonly requested = new Map<number, number>()
  /** The acts whose changes no survey has seen in full. */
  acts: Array<Act> = []
  /** Where the last act that changed a file began. */
  lastWrite = 0
  /** Where and in which attempt the last act began, and a time by which every act was over. */
  lastAct = { position: 0, attempt: 0, until: 0 }
  attempt = 0
  position = 0

  apply(event: RunEvent): void {
    const position = ++this.position
    switch (event._tag) {
      case "AttemptStarted":
        this.attempt++
        return
      case "FilesSurveyed":
        return this.#surveyed(event)
      case "LooksChecked": {
        const except = new Set(event.except)
        for (const [call, sight] of this.sights) if (!except.has(call)) sight.checked = position
        return
      }
      case "CallRequested":
        this.requested.set(event.call, position)
        if (!event.goesOn) this.sights.delete(event.call)
        return
      case "CallReset":
        return void this.sights.delete(event.call)
      case "TryStarted": {
        const [isWatched, isInCopy] = [event.watched === true, event.inCopy === true || event.worktree !== undefined]
        if (!isWatched && !isInCopy && !this.sights.has(event.call)) return
        const [sight, model] = [this.#sightOf(event.call), `${event.backend} ${event.model}`]
        // An answer that two models worked on is neither one's.
        sight.sawMore ||= (sight.model ?? model) !== model
        Object.assign(sight, { isWatched, isInCopy, model })
        return
      }
      case "Looked":
        this.#sightOf(event.call).looks[event.index] = event.look
        return
      case "SawMore":
        this.#sightOf(event.call).sawMore = true
        return
      case "Acted":
        return this.#acted(event)
      case "AnswerTaken": {
        // The answer's looks were checked after this call's request, so only later changes count against it.
        const checked = this.requested.get(event.call) ?? position
        this.sights.delete(event.call)
        Object.assign(this.#sightOf(event.call), { usage: event.usage, checked, isWatched: true })
        if (event.from !== undefined) this.sights.delete(event.from)
        return
      }
      case "AnswerOffered":
        this.origins.add(originId(event.origin))
        this.#sightOf(event.call).origin = event.origin
        return
      default:
        if (event._tag === "CallFinished") this.requested.delete(event.call)
        if ("call" in event && event.call !== undefined) this.#applyToSight(event.call, event)
    }
  }

  #applyToSight(call: number, event: RunEvent): void {
    const sight = this.sights.get(call)
    if (sight === undefined) return
    switch (event._tag) {
      case "TokensUsed":
        sight.usage = Usage.add(sight.usage, event.usage)
        return
      case "ToolDenied":
        sight.sawMore = true
        return
      case "AgentRestarted":
        sight.looks.length = 0
        return
      case "CallOutdated":
        if (event.rewindTo !== undefined) sight.looks.length = event.rewindTo
        else if (event.notice === undefined) this.sights.delete(call)
        return
      case "CallFinished":
        sight.hasActed ||= event.writes
        if (event.outcome._tag === "Succeeded")
          for (const file of event.outcome.edits?.files ?? []) (sight.edited ??= new Set()).add(file)
        return
      default:
    }
  }

  #surveyed({ at, delta, changes, open }: EventOf<"FilesSurveyed">): void {
    const { position, lastAct } = this
    for (const [path, value] of Object.entries(delta))
      if (value === null) this.known.delete(path)
      else this.known.set(path, value)
    // The changes of an act that was killed belong to the attempt in which it began, not the one that finds them.
    const attempt = this.acts.length > 0 ? lastAct.attempt : this.attempt
    for (const change of changes) this.changes.push({ ...change, position, attempt })
    if (changes.some(({ by, path }) => by && path !== GIT_STATE)) this.lastWrite = lastAct.position
    if (open.length > 0 && this.acts.length === 0) this.lastAct = { position, attempt, until: Infinity }
    else if (open.length === 0 && this.acts.length > 0) lastAct.until = at
    this.acts = [...open]
  }

  #acted({ call, paths, opaque, isolated }: EventOf<"Acted">): void {
    if (!isolated) {
      this.acts.push({ call, paths })
      this.lastAct = { position: this.position, attempt: this.attempt, until: Infinity }
    }
    if (call === undefined) return
    const sight = this.#sightOf(call)
    sight.hasActed = true
    if (opaque) sight.opaqueAt = this.position
    for (const path of paths ?? []) (sight.edited ??= new Set()).add(path)
  }

  #sightOf(call: number): Sight {
    let sight = this.sights.get(call)
    if (sight) return sight
    sight = {
      looks: [],
      since: this.position,
      checked: this.position,
      opaqueAt: 0,
      hasActed: false,
      sawMore: false,
      isWatched: false,
      isInCopy: false,
      model: undefined,
      edited: undefined,
      usage: Usage.zero,
      origin: undefined,
    }
    this.sights.set(call, sight)
    return sight
  }
}
