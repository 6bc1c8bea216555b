// Finds the RxJS operators that remember records. Each batch is an Observable of its own, so what they give would depend
// on where batches begin. An operator is an anonymous function, but it subscribes to its input from its own file, which the
// stack shows. One that works on an inner Observable, as within mergeMap, is not on that stack.

const BUILT_IN = 'which works for each key and survives a restart'
const SCAN = `Use the stream's own scan(name, { initial, add }), ${BUILT_IN}.`
const DISTINCT = `Use the stream's own distinct(name) or pairwise(name), ${BUILT_IN}.`
const THIN_OUT = `Use the stream's own throttle(name, interval) or debounceTime(name, time), ${BUILT_IN}.`
const OWN = 'Use filter, or keep the state in an operator from defineOperator.'

/** By the file of RxJS that subscribes: what users call it, and the way out. */
const STATEFUL = new Map<string, readonly [name: string, advice: string]>([
  ['scanInternals', ['scan, reduce, count, min or max', `${SCAN} To gather the records of one batch, use toArray.`]],
  ['mergeScan', ['mergeScan', SCAN]],
  ['switchScan', ['switchScan', SCAN]],
  ['distinct', ['distinct', DISTINCT]],
  ['distinctUntilChanged', ['distinctUntilChanged', DISTINCT]],
  ['pairwise', ['pairwise', DISTINCT]],
  ['debounce', ['debounce', THIN_OUT]],
  ['debounceTime', ['debounceTime', THIN_OUT]],
  ['throttle', ['throttle or throttleTime', THIN_OUT]],
  ['audit', ['audit or auditTime', THIN_OUT]],
  ['sample', ['sample or sampleTime', THIN_OUT]],
  ['skipWhile', ['skipWhile', OWN]],
  ['skipLast', ['skipLast', OWN]],
  ['takeLast', ['takeLast or last', OWN]],
])

/** Called while an input is being subscribed to. Gives the reason to refuse that, if there is one. */
export function statefulSubscriber(): string | undefined {
  const { stackTraceLimit } = Error
  Error.stackTraceLimit = Infinity
  const stack = String(new Error().stack)
  Error.stackTraceLimit = stackTraceLimit
  const files = Array.from(stack.matchAll(/rxjs[\\/].*internal[\\/]operators[\\/](\w+)\.[jt]s/g), ([, file]) => file!)
  for (const [index, file] of files.entries()) {
    // From here on, the stack shows who emitted the value that led to this subscription.
    if (file === 'OperatorSubscriber') return undefined
    const [name, advice] = STATEFUL.get(file) ?? []
    if (name && !(file === 'scanInternals' && files[index + 1] === 'toArray'))
      return `RxJS's ${name} in pipe would forget its records after each batch, and at a restart. ${advice}`
  }
  return undefined
}
