/**
 * One script's own globals and job queue inside QuickJS, which only text enters and leaves. This calls the C functions
 * itself, as the handles of `quickjs-emscripten` cost more than all else that a script's call does.
 */
import {
  type BorrowedHeapCharPointer,
  type EvalDetectModule,
  EvalFlags,
  type HostRefId,
  type IntrinsicsFlags,
  type JSBorrowedCharPointer,
  type JSContextPointer,
  type JSContextPointerPointer,
  type JSValueConstPointerPointer,
  type JSValuePointer as Value,
} from "@jitl/quickjs-ffi-types"
import type { QuickJs } from "./QuickJs.ts"

/** An error that no code in the sandbox caught. */
export class Escaped extends Error {}

/** What a realm is made of. */
interface Parts {
  /** A function expression. It is called with `functions` and the value of `script`, and gives the realm's receiver. */
  readonly prelude: string
  readonly functions: ReadonlyArray<(text: string) => string | void>
  readonly script: string
}

export interface Realm {
  /** Calls the receiver, and then runs jobs until there are none. */
  readonly give: (text: string) => void
  readonly close: () => void
}

/** About 1,600 frames. With more, the host's own stack would run out first. */
const STACK_BYTES = 256 * 1024
const POINTER_BYTES = 4
const STRICT_SCRIPT = (EvalFlags.JS_EVAL_TYPE_GLOBAL | EvalFlags.JS_EVAL_FLAG_STRICT) as EvalFlags

/** Gives the function that opens realms in an instance. Running code is interrupted once `mustStop`. */
export const realmsIn = ({ module, ffi, heap }: QuickJs, mustStop: () => boolean): ((parts: Parts) => Realm) => {
  const functionsOf = new Map<JSContextPointer, Parts["functions"]>()

  const borrow = <A>(bytes: number, use: (pointer: number) => A): A => {
    const pointer = module._malloc(bytes)
    if (pointer === 0) throw new Escaped("out of memory")
    try {
      return use(pointer)
    } finally {
      module._free(pointer)
    }
  }
  const withText = <A>(text: string, use: (chars: BorrowedHeapCharPointer, length: number) => A): A => {
    const length = Buffer.byteLength(text)
    return borrow(length + 1, (chars) => {
      heap()[chars + heap().write(text, chars, length)] = 0
      return use(chars as BorrowedHeapCharPointer, length)
    })
  }
  const newString = (context: JSContextPointer, text: string): Value =>
    withText(text, (chars) => ffi.QTS_NewString(context, chars))
  const takeText = (context: JSContextPointer, chars: JSBorrowedCharPointer): string => {
    if (chars === 0) throw new Escaped("out of memory")
    try {
      return heap().toString("utf8", chars, heap().indexOf(0, chars))
    } finally {
      ffi.QTS_FreeCString(context, chars)
    }
  }
  const escaped = (context: JSContextPointer, error: Value): Escaped => {
    const dump = takeText(context, ffi.QTS_Dump(context, error))
    const { message, stack } = dump.startsWith("{") ? JSON.parse(dump) : { message: dump, stack: "" }
    return Object.assign(new Escaped(String(message)), { stack: String(stack) })
  }

  module.callbacks = {
    ...module.callbacks,
    shouldInterrupt: () => (mustStop() ? 1 : 0),
    freeHostRef: () => {},
    callFunction: (_, context, _this, _count, values, id) => {
      const text = takeText(context, ffi.QTS_GetString(context, ffi.QTS_ArgvGetJSValueConstPointer(values, 0)))
      const answer = functionsOf.get(context)![id - 1]!(text)
      return answer === undefined ? (0 as Value) : newString(context, answer)
    },
  }

  return ({ prelude, functions, script }) => {
    const runtime = ffi.QTS_NewRuntime()
    const context = ffi.QTS_NewContext(runtime, 0 as IntrinsicsFlags)
    ffi.QTS_RuntimeSetMaxStackSize(runtime, STACK_BYTES)
    ffi.QTS_RuntimeEnableInterruptHandler(runtime)
    functionsOf.set(context, functions)

    const free = (value: Value): void => ffi.QTS_FreeValuePointer(context, value)
    /** Frees a value once it has been used, even if that throws. */
    const consume = <A>(value: Value, use: (value: Value) => A): A => {
      try {
        return use(value)
      } finally {
        free(value)
      }
    }
    const unlessThrown = (value: Value): Value => {
      const error = ffi.QTS_ResolveException(context, value)
      if (error === 0) return value
      free(value)
      throw consume(error, () => escaped(context, error))
    }
    const evaluate = (code: string, name: string): Value =>
      unlessThrown(
        withText(code, (chars, length) =>
          ffi.QTS_Eval(context, chars, length, name, 0 as EvalDetectModule, STRICT_SCRIPT),
        ),
      )
    /** Frees the arguments. */
    const call = (callee: Value, values: ReadonlyArray<Value>): Value => {
      try {
        return borrow(values.length * POINTER_BYTES, (list) => {
          values.forEach((value, index) => heap().writeUInt32LE(value, list + index * POINTER_BYTES))
          const pointers = list as JSValueConstPointerPointer
          return unlessThrown(ffi.QTS_Call(context, callee, ffi.QTS_GetUndefined(), values.length, pointers))
        })
      } finally {
        values.forEach(free)
      }
    }
    const runJobs = (lastContext: number): void =>
      consume(ffi.QTS_ExecutePendingJob(runtime, -1, lastContext as JSContextPointerPointer), (result) => {
        // The result is the count of jobs, or else what one of them threw.
        if (Number.isNaN(ffi.QTS_GetFloat64(context, result))) throw escaped(context, result)
      })

    const receiver = consume(evaluate(prelude, "prelude"), (boot) => {
      const body = evaluate(script, "script")
      const hosted = functions.map((_, index) => ffi.QTS_NewFunction(context, "", 1, false, (index + 1) as HostRefId))
      return call(boot, [...hosted, body])
    })
    return {
      give: (text) => {
        free(call(receiver, [newString(context, text)]))
        borrow(POINTER_BYTES, runJobs)
      },
      close: () => {
        functionsOf.delete(context)
        free(receiver)
        ffi.QTS_FreeContext(context)
        ffi.QTS_FreeRuntime(runtime)
      },
    }
  }
}
