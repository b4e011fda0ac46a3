/** Reading what CLIs and providers send. Every field that can be done without is optional, since they change often. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

/** A field that may be absent or null. */
export const maybe = <S extends Schema.Top>(schema: S) => Schema.optional(Schema.NullOr(schema))
export const Text = maybe(Schema.String)
export const Count = maybe(Schema.Finite)

/** Reads JSON text. Gives `undefined` if the text is not JSON, or does not fit the schema. */
export const jsonReader = <A>(schema: Schema.Decoder<A>): ((text: string) => A | undefined) => {
  const decode = Schema.decodeUnknownOption(Schema.fromJsonString(schema))
  return (text) => Option.getOrUndefined(decode(text))
}
