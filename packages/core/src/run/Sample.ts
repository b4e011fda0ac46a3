import * as Schema from "effect/Schema"

/** What a pilot found, for each fan-out or loop that has items left. */
export const Sample = Schema.Array(
  Schema.Struct({
    items: Schema.Finite,
    /** Only for a loop. Its items are the agents that one line has asked for so far, and more may follow. */
    loop: Schema.optionalKey(Schema.Struct({ site: Schema.optionalKey(Schema.String) })),
    /** Those in the sample, in order. One that failed has an `error`. */
    results: Schema.Array(
      Schema.Struct({ item: Schema.String, value: Schema.Json, error: Schema.optionalKey(Schema.String) }),
    ),
    /** The agents that those took, and what their answers cost. `usd` is `null` if a model has no known price. */
    agents: Schema.Finite,
    usd: Schema.NullOr(Schema.Finite),
  }),
)
export type Sample = typeof Sample.Type
