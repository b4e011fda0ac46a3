/** Confines a shell with the operating system's own sandbox: bubblewrap on Linux, sandbox-exec on macOS. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { existsSync, mkdirSync } from "node:fs"
import { basename, join } from "node:path"
import { cloudKeyFiles } from "../host/Clouds.ts"
import { readText } from "../host/Files.ts"
import { configFolder, projectRoot, stateFolder, userFolder, workFolder } from "../host/Folders.ts"
import { isWithin, realPath } from "../host/Paths.ts"
import { Place } from "../host/Place.ts"
import { editableRoots } from "../permissions/FileAccess.ts"
import { gitFolders, type Isolation, isolationOf } from "../permissions/Isolation.ts"
import type { Asker } from "../permissions/rules/Decision.ts"
import { run } from "../process/Spawn.ts"
import { which } from "../process/Which.ts"

/** What a command may do with a path and all beneath it, unless a longer path says otherwise. */
type Mount = readonly [path: string, access: "write" | "read" | "none"]

const ON_MAC = process.platform === "darwin"
const PROGRAM = ON_MAC ? "sandbox-exec" : "bwrap"

/** The folders in a home where build tools keep what they download, by the programs that need them. */
const CACHES: ReadonlyArray<readonly [programs: RegExp, ...folders: Array<string>]> = [
  [/^/, ON_MAC ? "Library/Caches" : ".cache"],
  [/\b(npm|npx)\b/, ".npm"],
  [/\bpnpm\b/, ...(ON_MAC ? ["Library/pnpm"] : [".local/share/pnpm"]), ".local/state/pnpm"],
  [/\byarn\b/, ".yarn"],
  [/\bbunx?\b/, ".bun/install"],
  [/\buvx?\b/, ".local/share/uv"],
  [/\bcargo\b/, ".cargo", ".rustup"],
  [/\bgo (build|get|mod|run|test|vet)\b/, "go/pkg"],
  [/\bmvnw?\b/, ".m2"],
  [/\bgradlew?\b/, ".gradle"],
  [/\bdotnet\b/, ".nuget", ".dotnet"],
  [/\b(bundle|gem)\b/, ".gem", ".bundle"],
]
/** Variables that name a temporary folder, or move a cache. */
const FOLDER_VARIABLES = `TMPDIR XDG_RUNTIME_DIR XDG_CACHE_HOME npm_config_cache NPM_CONFIG_CACHE PNPM_HOME UV_CACHE_DIR
  PIP_CACHE_DIR CARGO_HOME CARGO_TARGET_DIR GOPATH GOCACHE GOMODCACHE GRADLE_USER_HOME VIRTUAL_ENV CONDA_PREFIX`.split(
  /\s+/,
)
const TEMPORARY = ["/tmp", "/var/tmp", ...(ON_MAC ? ["/var/folders"] : [])]

/** Where agent CLIs keep their logins. */
const logins = (place: Place): ReadonlyArray<string> => [
  join(userFolder(place), ".credentials.json"),
  // Programs open the login Keychain's file themselves. Its service stays within reach, as TLS needs it.
  ...(ON_MAC ? [join(place.home, "Library/Keychains")] : []),
  join(place.env.CODEX_HOME || join(place.home, ".codex"), "auth.json"),
  join(place.home, ".gemini/oauth_creds.json"),
  join(place.env.COPILOT_HOME || join(place.home, ".copilot"), "config.json"),
  ...["opencode", "kilo"].map((cli) =>
    join(place.env.XDG_DATA_HOME || join(place.home, ".local/share"), cli, "auth.json"),
  ),
  ...cloudKeyFiles(place),
]

/** A cache that is missing could not be made inside the sandbox, so it is made now if the command looks to need it. */
const caches = (home: string, command: string): ReadonlyArray<string> =>
  CACHES.flatMap(([programs, ...names]) => {
    const folders = names.map((name) => join(home, name))
    if (programs.test(command)) Result.try(() => folders.map((it) => mkdirSync(it, { recursive: true, mode: 0o700 })))
    return folders
  })

/** Mounts of those paths that exist. */
const all = (access: Mount[1], paths: ReadonlyArray<string | undefined>): Array<Mount> =>
  paths.flatMap((path) => (path?.startsWith("/") && existsSync(path) ? [[realPath(path), access] as const] : []))

/** What the checkouts of a repository share, but for its objects. The folder itself stays writable, for git's locks. */
const SHARED_BY_CHECKOUTS = "HEAD index config packed-refs refs logs hooks info modules worktrees".split(" ")

/** The shared git folders that an isolated agent's commits and fetches must write to. */
const ownGitFolders = ({ worktree }: Isolation, shared: string): ReadonlyArray<string> => {
  const refs = ["refs/heads/convoke", "refs/remotes"].flatMap((name) => [
    join(shared, name),
    join(shared, "logs", name),
  ])
  // git removes an empty folder, and could not make it again in the sandbox.
  Result.try(() => refs.map((folder) => mkdirSync(folder, { recursive: true })))
  return [...refs, join(shared, "worktrees", basename(worktree))]
}

const CHANGES_BRANCH = /\bgit\b.*\b(checkout|switch|branch)\b/

/**
 * Git locks a branch with a file beside it, so to make one or commit to it, an agent must write among the user's
 * branches. That folder is opened only then, and the files of their branches stay read-only.
 */
const ownBranchMounts = (isolation: Isolation, shared: string, command: string): ReadonlyArray<Mount> => {
  const head = Result.getOrElse(readText(join(shared, "worktrees", basename(isolation.worktree), "HEAD")), () => "")
  if (!CHANGES_BRANCH.test(command) && !/^ref: refs\/heads\/(?!convoke\/)/.test(head)) return []
  const theirs = Array.from(isolation.usersBranches(), (name) => join(shared, "refs/heads", name))
  return [...all("write", [join(shared, "refs/heads"), join(shared, "logs/refs/heads")]), ...all("read", theirs)]
}

/** Shortest path first. Of two for one path, the later wins. */
const mountsFor = (asker: Asker, command: string, repository: ReadonlyArray<string>): ReadonlyArray<Mount> => {
  const { place, readOnly } = asker
  const isolation = isolationOf(asker)
  const project = isolation
    ? [isolation.worktree, ...(asker.policy.linked ?? [])]
    : [projectRoot(place), projectRoot(asker)]
  const shared = repository.at(-1)
  // To sign a commit, gpg takes locks in its folder.
  const wider = readOnly ? [] : [...caches(place.home, command), join(place.home, ".gnupg"), ...editableRoots(asker)]
  const scratch = all("write", [...TEMPORARY, ...FOLDER_VARIABLES.map((name) => place.env[name])])
  const granted = all("write", wider).filter(([path]) => !isolation?.excludes(path))
  const isGranted = ([path]: Mount): boolean => granted.some(([root]) => isWithin(root, path))
  return [
    ...scratch,
    ...all("read", [place.home]).filter((home) => !isGranted(home)),
    ...granted,
    ...all("read", [
      stateFolder(place),
      workFolder(place),
      configFolder(place),
      userFolder(place),
      ...(isolation?.others ?? []),
    ]),
    ...all(readOnly ? "read" : "write", project),
    // Even to compare files, git may have to store a filter's output.
    ...all("write", isolation ? [shared] : repository),
    ...(isolation && shared
      ? [
          ...all(
            "read",
            SHARED_BY_CHECKOUTS.map((name) => join(shared, name)),
          ),
          ...all("write", ownGitFolders(isolation, shared)),
          ...ownBranchMounts(isolation, shared, command),
        ]
      : []),
    ...all("none", logins(place)),
  ].toSorted(([a], [b]) => a.length - b.length)
}

/** Root keeps only the powers that it needs to build and test. */
const AS_ROOT = [
  "--cap-drop",
  "ALL",
  ..."CHOWN DAC_OVERRIDE FOWNER KILL NET_BIND_SERVICE SETGID SETUID"
    .split(" ")
    .flatMap((name) => ["--cap-add", `CAP_${name}`]),
]

const bubblewrap = (mounts: ReadonlyArray<Mount>): ReadonlyArray<string> => [
  ..."--ro-bind / /".split(" "),
  ...mounts.flatMap(([path, access]) => [
    access === "write" ? "--bind-try" : "--ro-bind",
    access === "none" ? "/dev/null" : path,
    path,
  ]),
  ..."--dev-bind /dev /dev --bind /proc /proc".split(" "),
  // Either way, the command can neither undo a mount nor look into Convoke's process, which holds the keys.
  ...(process.getuid?.() === 0 ? AS_ROOT : ["--unshare-user-try"]),
  "--",
]

const SEATBELT = { write: "allow file-write*", read: "deny file-write*", none: "deny file-read* file-write*" }

/** The last rule that matches wins. Paths go in as parameters, so none is ever read as part of the profile. */
const seatbelt = (mounts: ReadonlyArray<Mount>): ReadonlyArray<string> => {
  const rules = mounts.map(([, access], at) => `(${SEATBELT[access]} (subpath (param "P${at}")))`)
  const profile = ['(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))', ...rules]
  return [...mounts.flatMap(([path], at) => ["-D", `P${at}=${path}`]), "-p", profile.join(" ")]
}

/** A sandbox that works here. */
export interface Sandbox {
  readonly program: string
  readonly wrap: (argv: ReadonlyArray<string>, asker: Asker) => ReadonlyArray<string>
}

/** Why there is no sandbox. */
export interface NoSandbox {
  readonly installed: boolean
  readonly message: string
}

/** Finds the sandbox and tries it, since a container or a security module may forbid it. */
export const findSandbox: Effect.Effect<Sandbox, NoSandbox, Place> = Effect.gen(function* () {
  const place = yield* Place
  const program = which(PROGRAM, place.env.PATH)
  if (program === undefined) {
    return yield* Effect.fail({ installed: false, message: `${ON_MAC ? PROGRAM : "bubblewrap"} is not installed` })
  }
  const options = ON_MAC ? seatbelt : bubblewrap
  const trial = { argv: [program, ...options([]), "/bin/sh", "-c", ":"], cwd: "/", env: {} }
  const { code, stderr } = yield* Effect.catch(run(trial, { timeoutMs: 10_000 }), ({ message }) =>
    Effect.succeed({ code: 1, stderr: message }),
  )
  if (code !== 0)
    return yield* Effect.fail({ installed: true, message: `${program} cannot run here (${stderr.trim()})` })
  // Read once, so that a command cannot point `.git` at a folder that it wants to write to. Worktrees share these.
  const repository = gitFolders(projectRoot(place))
  return {
    program,
    wrap: (argv, asker) => [program, ...options(mountsFor(asker, argv.join(" "), repository)), ...argv],
  }
})
