/** Scratch files for tests. */
import { mkdirSync, mkdtempSync, realpathSync, type WriteFileOptions, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"

/** A new temporary folder, by its real path. The caller removes it. */
export const temporaryFolder = (name: string): string => realpathSync(mkdtempSync(join(tmpdir(), `convoke-${name}-`)))

/** Writes a file, and makes the folders above it. */
export const writeFile = (file: string, contents: string | Uint8Array, options?: WriteFileOptions): void => {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, contents, options)
}
