/** The cloud platforms that serve Claude, as Claude Code's variables choose them, and where their credentials lie. */
import { join, resolve } from "node:path"
import { entriesOf } from "./Paths.ts"
import type { Env, Place } from "./Place.ts"

/** Whether one of Claude Code's switches is on. */
export const isOn = (value: string | undefined): boolean => /^\s*(1|true|yes|on)\s*$/i.test(value ?? "")

/** The platform that the environment chooses. */
export const cloudIn = (env: Env): "bedrock" | "vertex" | undefined =>
  isOn(env.CLAUDE_CODE_USE_BEDROCK) ? "bedrock" : isOn(env.CLAUDE_CODE_USE_VERTEX) ? "vertex" : undefined

const KEY_VARIABLES = {
  bedrock: `AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_WEB_IDENTITY_TOKEN_FILE
    AWS_CONTAINER_AUTHORIZATION_TOKEN AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
    AWS_CONTAINER_CREDENTIALS_RELATIVE_URI AWS_CONTAINER_CREDENTIALS_FULL_URI`.split(/\s+/),
  vertex: ["GOOGLE_APPLICATION_CREDENTIALS"],
}

/** A cloud's credentials count as a provider's only while they pay for the model. At other times, agents may need them. */
export const cloudKeyVariables = (env: Env): ReadonlyArray<string> => {
  const cloud = cloudIn(env)
  return cloud === undefined ? [] : KEY_VARIABLES[cloud]
}

const filesIn = (folder: string): ReadonlyArray<string> =>
  entriesOf(folder).flatMap((entry) => (entry.isFile() ? [join(folder, entry.name)] : []))

/** The files that may hold the chosen cloud's credentials. */
export const cloudKeyFiles = ({ env, home }: Place): ReadonlyArray<string> => {
  const named = (...variables: Array<string>): Array<string> =>
    variables.flatMap((name) => (env[name] ? [resolve(env[name])] : []))
  switch (cloudIn(env)) {
    case "bedrock":
      return [
        join(home, ".aws/credentials"),
        ...["sso", "login", "cli"].flatMap((name) => filesIn(join(home, ".aws", name, "cache"))),
        ...named(
          "AWS_SHARED_CREDENTIALS_FILE",
          "AWS_WEB_IDENTITY_TOKEN_FILE",
          "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
        ),
      ]
    case "vertex":
      return [
        join(env.CLOUDSDK_CONFIG || join(home, ".config/gcloud"), "application_default_credentials.json"),
        ...named("GOOGLE_APPLICATION_CREDENTIALS"),
      ]
    case undefined:
      return []
  }
}
