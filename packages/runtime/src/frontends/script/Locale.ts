/** Answers a script's locale-aware calls, in `en-US` and UTC unless it asks for others. */
import type { LocaleCall } from "./guest/GuestProtocol.ts"

type Method = (...args: ReadonlyArray<unknown>) => unknown
type Constructor = new (locales: ReadonlyArray<string>, options: object) => object

const FORMATTERS =
  /^(?:Collator|DisplayNames|PluralRules|Segmenter|(?:DateTime|Duration|List|Number|RelativeTime)Format)$/
const METHODS = /^(?:compare|of|segment|resolvedOptions|select(?:Range)?|format(?:Range)?(?:ToParts)?)$/
const LOCALE_FIELDS = ["baseName", "language", "script", "region", "calendar", "hourCycle", "numberingSystem"] as const

const decode = (encoded: unknown): unknown => {
  const { number, bigint, value } = encoded as { number?: string; bigint?: string; value?: unknown }
  return number !== undefined ? Number(number) : bigint !== undefined ? BigInt(bigint) : value
}

const invoke = (owner: unknown, method: string, args: ReadonlyArray<unknown>): unknown =>
  Reflect.apply(Reflect.get(Object(owner), method) as Method, owner, args)

/** A formatter is slow to make, and a sort asks for the same one over and over. */
let latest: { readonly key: string; readonly formatter: object } | undefined

/** Makes the call. It throws what the built-in throws. */
export const callLocale = (call: LocaleCall): unknown => {
  const { owner, method } = call
  const args = call.args.map(decode)
  // With a locale of our own last, the machine's is never the fallback.
  const locales = [...call.locales, "en-US"]
  const options = { ...call.options, timeZone: Reflect.get(call.options ?? {}, "timeZone") ?? "UTC" }

  if (/^toLocale(?:String|DateString|TimeString|LowerCase|UpperCase)$/.test(method)) {
    return invoke(owner === "Date" ? new Date(args[0] as number) : args[0], method, [locales, options])
  }
  if (method === "getCanonicalLocales" || method === "supportedValuesOf") return invoke(Intl, method, args)
  if (owner === "Locale") {
    const locale = new Intl.Locale(call.locales[0] ?? "", call.options)
    return { tag: String(locale), ...Object.fromEntries(LOCALE_FIELDS.map((field) => [field, locale[field]])) }
  }
  if (!FORMATTERS.test(owner)) throw new TypeError(`Intl.${owner} is not available.`)
  const Formatter = Reflect.get(Intl, owner) as Constructor
  if (method === "supportedLocalesOf") return invoke(Formatter, method, [call.locales])
  if (!METHODS.test(method)) throw new TypeError(`${method} is not available.`)
  if (owner === "DateTimeFormat" && method.startsWith("format") && args[0] === undefined) {
    throw new TypeError(`${method}() needs a date, as a script has no clock. Pass the time in args.`)
  }

  const key = JSON.stringify([owner, locales, options])
  if (latest?.key !== key) latest = { key, formatter: new Formatter(locales, options) }
  const result = invoke(latest.formatter, method, args)
  // Each segment would otherwise carry a copy of the whole text.
  return method === "segment" ? Array.from(result as Intl.Segments, (part) => ({ ...part, input: undefined })) : result
}
