/** A worker's own settings and folder. They come from its flags and its user's files, and never from a project. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { randomUUID } from "node:crypto"
import { mkdirSync } from "node:fs"
import { join, parse } from "node:path"
import { chooseBackend } from "../../backends/Choose.ts"
import { checkedConfig } from "../../backends/ConfigRules.ts"
import { kindsFor } from "../../backends/Kinds.ts"
import { Config } from "../../config/Config.ts"
import type { RunOptions } from "../../config/RunOptions.ts"
import { onDisk } from "../../git/repository/Git.ts"
import { remove } from "../../git/repository/Scratch.ts"
import { stateFolder, workFolder } from "../../host/Folders.ts"
import { entriesOf, realPath } from "../../host/Paths.ts"
import { inFolder, Place } from "../../host/Place.ts"
import { reject } from "../../host/Rejected.ts"
import { acquire, isHeld } from "../../journal/Ownership.ts"
import { readSettings } from "../../permissions/rules/ClaudeSettings.ts"
import { fenced } from "../../permissions/rules/Limits.ts"

/** Makes a folder that goes when the scope closes, and removes those that killed workers left. */
const ownFolder = Effect.gen(function* () {
  const all = join(realPath(workFolder(yield* Place)), "workers")
  // The lock is beside the folder, and comes first, so no live worker's folder is ever without one.
  for (const { name } of entriesOf(all).filter((entry) => entry.isDirectory())) {
    const left = join(all, name)
    if (!(yield* isHeld(`${left}.lock`))) yield* Effect.ignore(Effect.andThen(remove(left), remove(`${left}.lock`)))
  }
  const folder = join(all, randomUUID().slice(0, 8))
  yield* acquire(`${folder}.lock`)
  yield* Effect.addFinalizer(() => Effect.ignore(Effect.andThen(remove(folder), remove(`${folder}.lock`))))
  yield* onDisk(() => mkdirSync(folder))
  return folder
})

/** Reads the settings, and refuses a worker that has no backend. */
export const openWorkerSettings = Effect.fnUntraced(
  function* (options: RunOptions) {
    const place = yield* Place
    const nowhere = { ...place, folder: parse(place.folder).root }
    const config = yield* checkedConfig.pipe(inFolder(nowhere.folder))
    const rules = [(yield* Effect.fromResult(readSettings(nowhere))).user, config.powers.user.permissions]
    const { kind, announcement } = yield* chooseBackend(kindsFor(config), options.backend ?? config.backend)
    const policy = {
      allow: [...rules.flatMap(({ allow }) => allow), ...(options.allow ?? [])],
      deny: rules.flatMap(({ deny }) => fenced(deny)),
    }
    const folder = yield* ownFolder
    // An agent must not be handed the way into the queue.
    const env = { ...Record.filter(place.env, (_, name) => name !== "PGPASSWORD"), CONVOKE_HOME: stateFolder(place) }
    const services = Context.add(Context.make(Config, config), Place, { ...place, folder, env })
    return { config, backend: kind.name, policy, services, announcement }
  },
  Effect.mapError(({ message }) => reject(message)),
)
