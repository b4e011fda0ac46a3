/** Loads QuickJS into a WebAssembly instance with a bounded memory, and UTC for its time zone. */
import type { EmscriptenModuleLoader, QuickJSEmscriptenModule, QuickJSFFI } from "@jitl/quickjs-ffi-types"
import loader from "@jitl/quickjs-ng-wasmfile-release-sync/emscripten-module"
import { QuickJSFFI as Ffi } from "@jitl/quickjs-ng-wasmfile-release-sync/ffi"
import { existsSync, readFileSync } from "node:fs"
import { createRequire } from "node:module"

type Imports = Record<string, Record<string, unknown>>
type Memory = { readonly buffer: ArrayBuffer; grow: (pages: number) => number }

// Node's type declarations leave WebAssembly out.
declare const WebAssembly: {
  readonly Memory: new (limits: { initial: number; maximum: number }) => Memory
  readonly Module: new (bytes: Uint8Array) => object
  readonly Instance: new (module: object, imports: Imports) => object
}

const PAGE_BYTES = 64 * 1024
/** The least that the module takes. V8 answers a large new memory with a full collection, so the rest comes on demand. */
const FIRST_PAGES = 256
/** The size of C's `struct tm` up to and including `tm_gmtoff`, the one field that QuickJS reads. */
const TM_BYTES = 40

/** The build copies the file beside the bundle. */
const wasmFile = (): URL | string => {
  const beside = new URL("emscripten-module.wasm", import.meta.url)
  return existsSync(beside)
    ? beside
    : createRequire(import.meta.url).resolve("@jitl/quickjs-ng-wasmfile-release-sync/wasm")
}

let compiled: object | undefined

/** The bounds of an instance. */
interface Bounds {
  /** QuickJS's own memory limit does not hold, so the instance gets this much and no more. Untouched pages are free. */
  readonly bytes: number
  readonly onExhausted: () => void
  /** Once this is true, the instance is unwound at its next call to the host, past every `catch` inside it. */
  readonly isAbandoned: () => boolean
}

/** An instance: its C functions and its memory. */
export interface QuickJs {
  readonly module: QuickJSEmscriptenModule
  readonly ffi: QuickJSFFI
  /** The instance's memory. Ask again after any C function that allocates, which may have replaced the buffer. */
  readonly heap: () => Buffer
}

const adapt = (imports: Imports, heap: QuickJs["heap"], { isAbandoned }: Bounds): void => {
  const utcTime = (_time: bigint, tm: number): void => void heap().fill(0, tm, tm + TM_BYTES)
  const guarded =
    (call: Function) =>
    (...args: Array<unknown>): unknown => {
      if (isAbandoned()) throw new Error("The instance is abandoned.")
      return call(...args)
    }
  for (const group of Object.values(imports)) {
    for (const [name, value] of Object.entries(group)) {
      // The names are minified, so the import behind `localtime_r` is known by what it does.
      if (typeof value === "function") group[name] = String(value).includes("getSeconds") ? utcTime : guarded(value)
    }
  }
}

/** A new instance. */
export const loadQuickJs = async (bounds: Bounds): Promise<QuickJs> => {
  const { bytes, onExhausted } = bounds
  const maximum = bytes / PAGE_BYTES
  const wasmMemory = new WebAssembly.Memory({ initial: FIRST_PAGES, maximum })
  const grow = wasmMemory.grow.bind(wasmMemory)
  let view = Buffer.from(wasmMemory.buffer)
  const heap = (): Buffer => view
  wasmMemory.grow = (pages) => {
    const left = maximum - view.length / PAGE_BYTES
    if (pages > left) {
      onExhausted()
      throw new RangeError("The sandbox's memory is full.")
    }
    const before = grow(left)
    view = Buffer.from(wasmMemory.buffer)
    return before
  }
  const instantiateWasm = (imports: Imports, done: (instance: object) => void): void => {
    adapt(imports, heap, bounds)
    done(new WebAssembly.Instance((compiled ??= new WebAssembly.Module(readFileSync(wasmFile()))), imports))
  }
  // The package's types describe its CommonJS build, where the loader is one `default` further down.
  const load = loader as unknown as EmscriptenModuleLoader<QuickJSEmscriptenModule>
  const module = await load({ wasmMemory, instantiateWasm, printErr: () => {} } as object)
  return { module, ffi: new Ffi(module), heap }
}
