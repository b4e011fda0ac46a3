/**
 * A child and all that it started. A descendant may leave the child's group, as the shells of agent CLIs do, and may
 * lose its parent, so the tree is found by a mark in the environment: it is the child's group, and the group of every
 * marked process. Only a process that both leaves those groups and clears its environment escapes.
 */
import * as Effect from "effect/Effect"
import { execFile } from "node:child_process"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { promisify } from "node:util"
import { tried } from "../host/Files.ts"
import { MARKED_GROUPS } from "./MarkedGroups.ts"

export interface Tree {
  /** The child's id, which is also its group's. */
  readonly pid: number
  /** `NAME=value`, which is the start of no other tree's mark. */
  readonly mark: string
  /** By `performance.now()`. */
  readonly startedAt: number
}

const GRACE_MS = 1000
/** Process ids cannot wrap around within this time. */
const YOUNG_MS = 500
const HAS_PROC = existsSync("/proc/self/environ")

/** Whether the group exists and is ours. Signal 0 only asks. */
const signal = (group: number, name: NodeJS.Signals | 0): boolean =>
  group > 1 && tried(() => process.kill(-group, name)) === true

/** Empty for a process that has gone or is another user's. Only as UTF-8 does Node read it without buffers. */
const readProc = (path: string): string => tried(() => readFileSync(`/proc/${path}`, "utf8")) ?? ""

/** The processes that could be in the tree. For a young one, those are the few started since. */
const candidates = (tree: Tree): ReadonlyArray<number> => {
  const since = Number(readProc("sys/kernel/ns_last_pid")) - tree.pid
  return performance.now() - tree.startedAt < YOUNG_MS && since >= 0 && since < 64
    ? Array.from({ length: since + 1 }, (_, index) => tree.pid + index).filter((pid) => existsSync(`/proc/${pid}`))
    : readdirSync("/proc").map(Number).filter(Number.isInteger)
}

const groupsByProc = (tree: Tree, known: ReadonlySet<number>): ReadonlyArray<number> =>
  candidates(tree).flatMap((pid) => {
    const stat = readProc(`${pid}/stat`)
    const [state, , group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 3)
    // A zombie has ended, although a container with no init may never collect it.
    if (group === undefined || state === "Z") return []
    return known.has(Number(group)) || readProc(`${pid}/environ`).includes(tree.mark) ? [Number(group)] : []
  })

const groupsByPs = async (tree: Tree, known: ReadonlySet<number>): Promise<ReadonlyArray<number>> => {
  const alive = [...known].filter((group) => signal(group, 0))
  // `ps` takes longer than a short command does. What such a command left elsewhere falls to the watchdog.
  if (performance.now() - tree.startedAt < YOUNG_MS) return alive
  const args = ["-c", MARKED_GROUPS, "convoke", ...tree.mark.split("="), alive.join(" ")]
  const { stdout } = await promisify(execFile)("/bin/sh", args, { env: { PATH: "/usr/bin:/bin" } }).catch(() => ({
    stdout: "",
  }))
  return [...alive, ...stdout.split("\n").filter(Boolean).map(Number)]
}

/** Asks every process of the tree to end, kills those left after a grace, and returns when they are gone. */
export const endTree = (tree: Tree): Effect.Effect<void> =>
  // On real time: a workflow's or a test's Clock must not hold up a kill.
  Effect.promise(async () => {
    const asked = new Set<number>()
    const began = performance.now()
    let groups: ReadonlySet<number> = new Set([tree.pid])
    for (let pause = 2; ; pause = Math.min(pause * 2, 100)) {
      groups = new Set(HAS_PROC ? groupsByProc(tree, groups) : await groupsByPs(tree, groups))
      const waited = performance.now() - began
      for (const group of groups) {
        if (waited >= GRACE_MS) signal(group, "SIGKILL")
        else if (!asked.has(group)) signal(group, "SIGTERM")
        asked.add(group)
      }
      // A process that is stuck in the kernel, or became another user's, is not waited for.
      if (groups.size === 0 || waited > 3 * GRACE_MS) return
      await sleep(pause)
    }
  })
