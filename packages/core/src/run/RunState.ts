/** The `RunState` namespace: the fold of a run's events, and the queries over it. */
export * from "./RunFold.ts"
export * from "./RunQueries.ts"
