/** The `permissions` of Claude Code's settings files. */
import * as Jsonc from "effect/encoding/Jsonc"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { readText } from "../../host/Files.ts"
import { projectRoot, userFolder } from "../../host/Folders.ts"
import { realPath } from "../../host/Paths.ts"
import type { Place } from "../../host/Place.ts"
import { reject, Rejected, rejectFor } from "../../host/Rejected.ts"
import { fenced } from "./Limits.ts"
import type { Policy } from "./Policy.ts"
import { checkRule, EDITING_TOOLS, parseRules, READING_TOOLS } from "./Rule.ts"

const NO_RULES: Policy = { allow: [], deny: [] }

/** In a rule, `/path` starts at the folder that its file belongs to. A policy's rules have no file, so say which. */
const anchored = (text: string, anchor: string | undefined): string => {
  const [rule] = parseRules([text])
  const hasPath = rule !== undefined && [...READING_TOOLS, ...EDITING_TOOLS].includes(rule.tool)
  if (!hasPath || anchor === undefined || !/^\/(?!\/)/.test(rule.specifier ?? "")) return text
  return `${rule.tool}(/${anchor}${rule.specifier})`
}

const readFile = (file: string, anchor: string | undefined): Result.Result<Policy, Rejected> =>
  Result.gen(function* () {
    if (!Fs.existsSync(file) || !Fs.statSync(file).isFile()) return NO_RULES
    const text = yield* Result.mapError(readText(file), (why) =>
      reject(`Cannot read ${file} (${why}). Make it readable.`),
    )
    if (text.trim() === "") return NO_RULES
    const fault = (line: number, message: string, fix: string): Rejected =>
      rejectFor([{ rule: "settings", severity: "blocker", file, line, message, fix }])
    const lineOf = (value: string): number =>
      text.slice(0, Math.max(0, text.indexOf(JSON.stringify(value)))).split("\n").length

    const settings = yield* Result.mapError(Jsonc.parse(text, { allowTrailingComma: true }), ({ message }) =>
      fault(
        Number(/line (\d+)/.exec(message)?.[1] ?? 1),
        "This is not valid JSON, so its permissions cannot be read.",
        text.includes("\0") ? "Save it as UTF-8." : "Look for a missing comma, quote or bracket here or just before.",
      ),
    )
    const permissions = Predicate.isObject(settings) ? (settings.permissions ?? {}) : undefined
    if (!Predicate.isObject(permissions)) {
      const fix = 'Write { "permissions": { "allow": ["Bash(npm test *)"] } }.'
      return yield* Result.fail(fault(lineOf("permissions"), "Expected an object.", fix))
    }
    const rules = (key: "allow" | "deny" | "ask"): Result.Result<ReadonlyArray<string>, Rejected> => {
      const list = permissions[key] ?? []
      if (!Array.isArray(list) || !list.every(Predicate.isString)) {
        return Result.fail(
          fault(lineOf(key), `"${key}" is not a list of strings.`, 'Write it like ["Bash(npm test *)"].'),
        )
      }
      // Claude Code writes allow rules itself, and passes over a bad one. To pass over a deny rule would not be safe.
      const bad = key === "allow" ? undefined : list.find((rule) => checkRule(rule) !== undefined)
      if (bad !== undefined) return Result.fail(fault(lineOf(bad), checkRule(bad) ?? "", ""))
      return Result.succeed(list.filter((rule) => checkRule(rule) === undefined).map((rule) => anchored(rule, anchor)))
    }
    // An `ask` rule denies, since a run may have nobody to ask.
    return { allow: yield* rules("allow"), deny: [yield* rules("deny"), yield* rules("ask")].flatMap(fenced) }
  })

/** The rules of the user's own settings, and those of the project's shared and local ones. */
export const readSettings = (
  place: Place,
): Result.Result<{ readonly user: Policy; readonly project: Policy }, Rejected> =>
  Result.gen(function* () {
    const userFile = Path.join(userFolder(place), "settings.json")
    const user = yield* readFile(userFile, userFolder(place))
    const policies: Array<Policy> = []
    for (const folder of new Set([place.folder, projectRoot(place)])) {
      for (const file of ["settings.json", "settings.local.json"].map((name) => Path.join(folder, ".claude", name))) {
        // Rules of the working folder stay relative, so that they hold in an agent's worktree too.
        const anchor = folder === place.folder ? undefined : folder
        if (realPath(file) !== realPath(userFile)) policies.push(yield* readFile(file, anchor))
      }
    }
    const project = { allow: policies.flatMap((it) => it.allow), deny: policies.flatMap((it) => it.deny) }
    return { user, project }
  })
