/** npm passes a terminal's Ctrl-C on, so one key press arrives twice. */
const ECHO_MS = 1000

/**
 * Resolves with the first SIGINT or SIGTERM, or when the parent of a child process lets go of it.
 * A later signal ends the process at once, which is as safe as a crash.
 */
export function stopRequest(isChild: boolean): Promise<string> {
  return new Promise((stop) => {
    let first: number | undefined
    for (const [signal, code] of [
      ['SIGINT', 130],
      ['SIGTERM', 143],
    ] as const) {
      process.on(signal, () => {
        first ??= performance.now()
        stop(signal)
        if (performance.now() - first > ECHO_MS) process.exit(code)
      })
    }
    if (!isChild) return
    if (process.connected) process.once('disconnect', () => stop('parent'))
    else stop('parent')
  })
}
