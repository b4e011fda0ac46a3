/** A plain read-only command as a look. Convoke runs it too, so its print does not depend on how a backend words a result. */
import { GIT_STATE, type Look } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { isSecretFile } from "../host/SecretFiles.ts"
import { decide, inputToRun } from "../permissions/Decide.ts"
import { run } from "../process/Spawn.ts"
import { shellEnvironment } from "../tools/Bash.ts"
import { type Parts, partsOf, withPrint } from "./PartsByFile.ts"
import { digest } from "./Prints.ts"
import { type LookSite, stored } from "./Searches.ts"

const TIMEOUT_MS = 15_000

const USES_GIT = /\bgit\b/
/** These list files in an order of their own, which differs from one run or clone to the next. */
const UNORDERED = /\b(rg|grep|find)\b/
const DIFF_HEADER = /^diff --git a\/.* b\/(.*)/
/** A path, perhaps after git's two letters of status, and perhaps before a match. */
const NAMED = /^(?:[ MADU?]{2} )?([^:]+)/

/** The command as it may be repeated, and what it reads. It gives nothing unless it is permitted, and only reads. */
const permitted = ({ asker, root }: LookSite, command: string) => {
  const decision = decide({ ...asker, readOnly: true }, "Bash", { command })
  if (!decision.allowed) return undefined
  const paths = decision.paths.read.map((path) => stored(root, path))
  return {
    paths: USES_GIT.test(command) ? [...new Set([".", GIT_STATE, ...paths])] : paths,
    line: (inputToRun({ command }, decision) as { readonly command: string }).command,
  }
}

/** What a command that shows a secret tells is not digested, so any change at its paths counts. */
export const commandLook = (site: LookSite, command: string): Look | undefined => {
  const paths = permitted(site, command)?.paths
  if (paths === undefined) return undefined
  if (paths.some(isSecretFile)) return { kind: "step", paths, print: null }
  // A wildcard also stands for files that are not there yet.
  const reach = /[*?[]/.test(command) ? [...new Set([stored(site.root, site.asker.folder), ...paths])] : paths
  return { kind: "command", paths: reach, input: command, print: null }
}

/** Divides a patch, or an output in which every line starts with a file. */
const divide = ({ asker, root }: LookSite, { paths }: Look, output: string): Parts | undefined => {
  if (DIFF_HEADER.test(output))
    return partsOf(output.split(/^(?=diff --git )/m).map((patch) => [DIFF_HEADER.exec(patch)?.[1] ?? "", patch]))
  const folders = [asker.folder, ...(paths.length === 1 ? [resolve(root, paths[0]!)] : [])]
  const pieces: Array<[string, string]> = []
  for (const line of output.split("\n")) {
    if (line === "") continue
    const name = NAMED.exec(line)?.[1] ?? "\0"
    const file = folders.map((folder) => resolve(folder, name)).findLast((path) => existsSync(path))
    if (file === undefined) return undefined
    pieces.push([stored(root, file), line])
  }
  return partsOf(pieces)
}

export const takeCommand = Effect.fnUntraced(function* (site: LookSite, look: Look): Effect.fn.Return<Look> {
  const { asker, root } = site
  const command = look.input as string
  const allowed = permitted(site, command)
  if (allowed === undefined || allowed.paths.some(isSecretFile)) return withPrint(look, null)
  const argv = ["bash", "--norc", "-c", `exec </dev/null 2>&1; ${allowed.line}`]
  const ran = yield* run(
    { argv, cwd: asker.folder, env: shellEnvironment(asker.place) },
    { timeoutMs: TIMEOUT_MS },
  ).pipe(Effect.orElseSucceed(() => undefined))
  if (ran === undefined || ran.timedOut || ran.truncated) return withPrint(look, null)
  const parts = divide(site, look, ran.stdout.replaceAll(`${asker.folder}/`, ""))
  const isUnordered = parts && UNORDERED.test(command) && !/\bsort/.test(command)
  const told = isUnordered ? parts : ran.stdout.replaceAll(root, "\0")
  return withPrint(look, digest(JSON.stringify([ran.code, told])), parts)
})
