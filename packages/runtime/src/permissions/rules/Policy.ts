/** What a run's agents may do beyond reading and editing the working folder, in Claude Code's rule syntax. */
export interface Policy {
  readonly allow: ReadonlyArray<string>
  /** Wins over `allow`, and over what is permitted by default. */
  readonly deny: ReadonlyArray<string>
  /** The real paths in the user's checkout that worktrees link to, and so share with it. */
  readonly linked?: ReadonlyArray<string>
}
