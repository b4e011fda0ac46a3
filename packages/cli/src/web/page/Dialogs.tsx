/** The questions that come before a stop and a resume. */
import type { ComponentChildren, VNode } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { Ceilings } from "../../reports/Ceilings.ts"
import { costOf, plain } from "../../terminal/Text.ts"
import { type Run, useLoaded } from "./Hooks.ts"
import { Notice } from "./Parts.tsx"
import { ceilingsToResume, resume, send } from "./Source.ts"
import { singleClick, useSteering } from "./UseSteering.tsx"

const CEILING_NAMES: Readonly<Record<string, string>> = {
  maxUsd: "Ceiling for the whole run, in dollars",
  budget: "Budget for the whole run, in output tokens",
  maxAgents: "Most agents",
} satisfies Record<keyof Ceilings, string>

interface Props {
  readonly run: Run
  readonly close: () => void
}

interface DialogProps {
  readonly title: string
  readonly submit?: (fields: FormData) => void
  readonly close: () => void
  readonly buttons: ComponentChildren
  readonly children: ComponentChildren
}

const Dialog = ({ title, submit, close, buttons, children }: DialogProps): VNode => {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const element = dialog.current!
    element.showModal()
    // Closing gives the focus back.
    return () => element.close()
  }, [])
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault()
    submit?.(new FormData(event.target as HTMLFormElement))
  }
  return (
    <dialog ref={dialog} class="card" aria-label={title} onCancel={close}>
      <form onSubmit={onSubmit}>
        <h2>{title}?</h2>
        {children}
        <div class="buttons">
          {buttons}
          <button type="button" onClick={close}>
            Cancel
          </button>
        </div>
      </form>
    </dialog>
  )
}

/** Asks before a stop. */
export const StopDialog = ({ run, close }: Props): VNode => {
  const { steer, feedback } = useSteering()
  const stop = (): void => steer(() => send(run.id, { _tag: "Stop" }).then(close))
  return (
    <Dialog title="Stop the run" submit={stop} close={close} buttons={<button class="primary">Stop the run</button>}>
      <p>Calls in flight end now. Finished answers are kept for a resume.</p>
      {feedback}
    </Dialog>
  )
}

/** Asks for the ceilings and then, if the project's own files ask for anything, whether to trust them. */
export const ResumeDialog = ({ run: { id, state }, close }: Props): VNode | undefined => {
  const { steer, feedback } = useSteering()
  const offered = useLoaded(() => ceilingsToResume(id), id)
  const [untrusted, setUntrusted] = useState<{ ceilings: Ceilings; grants: ReadonlyArray<string> }>()
  const start = (ceilings: Ceilings, trust?: Parameters<typeof resume>[1]["trust"]): void =>
    steer(async () => {
      const grants = await resume(id, { ceilings, trust })
      if (grants.length === 0) close()
      else setUntrusted({ ceilings, grants })
    })

  if (untrusted) {
    const { ceilings, grants } = untrusted
    const choice = (text: string, given: boolean): VNode => (
      <button type="button" onClick={singleClick(() => start(ceilings, { grants, given }))}>
        {text}
      </button>
    )
    const choices = [choice("Trust once, and resume", true), choice("Resume without them", false)]
    return (
      <Dialog key="trust" title="Trust this project" close={close} buttons={choices}>
        {/* The list takes the focus, so that a second Enter decides nothing. */}
        <div tabIndex={-1} autofocus class="grants">
          This project's own files ask to:
          <ul>
            {grants.map((grant) => (
              <li>
                <pre>{plain(grant)}</pre>
              </li>
            ))}
          </ul>
        </div>
        {feedback}
      </Dialog>
    )
  }
  if (offered.error) return <Notice tone="failed">{offered.error}</Notice>
  if (!offered.value) return undefined
  const submit = (fields: FormData): void =>
    start(Object.fromEntries([...fields].map(([name, value]) => [name, Number(value)])))
  return (
    <Dialog
      title="Resume the run"
      submit={submit}
      close={close}
      buttons={<button class="primary">Resume the run</button>}
    >
      <p>It reads its file again and goes on in the background. It has cost {costOf(state.usage)} so far.</p>
      {Object.entries(offered.value).map(([name, value]) => (
        <label key={name}>
          {CEILING_NAMES[name]}
          <input name={name} type="number" min="0" step={name === "maxUsd" ? "any" : 1} required defaultValue={value} />
        </label>
      ))}
      {feedback}
    </Dialog>
  )
}
