import { keyId } from '../codec/index.ts'
import type { Operator } from '../dsl/pipe-step.ts'
import { type Duration, parseDuration } from '../duration.ts'
import { MillraceError } from '../errors.ts'
import { checkChoice, checkFunction, checkKeys, checkName } from '../options.ts'
import { INTERNAL } from '../plan/graph.ts'
import type { StateSpec } from '../plan/nodes.ts'
import type { Processor, ProcessorContext } from '../ports/processor.ts'
import type { StreamRecord } from '../record.ts'
import { parseTimestamp } from '../timestamp.ts'
import { callName } from './call-name.ts'
import { KeyScope } from './key-scope.ts'
import { expiringStore, mapStore, valueStore } from './keyed-stores.ts'
import { keyedTimer } from './keyed-timer.ts'
import type { Handler, OperatorContext, StoreOptions } from './operator-context.ts'
import { snapshot } from './snapshot.ts'

export interface OperatorOptions {
  /** When the input is caught up and has been quiet for this long, event time moves on with the wall clock. */
  readonly idleTimeout?: Duration | undefined
  /** How far before its own time an event timer may stamp what it emits. Windows downstream wait that much longer. */
  readonly holdBack?: Duration | undefined
}

type Setup<In, Out, K> = (context: OperatorContext<Out, K>) => Handler<In, K>

function start<In, Out, K>(
  host: ProcessorContext,
  call: string,
  setup: Setup<In, Out, K>,
  holdBack: number,
): Processor {
  const scope = new KeyScope(call)
  const declared = new Set<string>()
  let running = false
  let hasEventTimers = false

  function declare(kind: 'store' | 'map' | 'timer', name: string): string {
    const id = `${kind}:${checkName(`${call}: the name of a store or timer`, name)}`
    if (running || declared.has(id)) {
      const fault = running ? 'while it was handling a record' : 'twice'
      throw new MillraceError(
        'MR_OPERATOR',
        `${call} declared "${name}" ${fault}. Declare each store and timer once, before returning the handler.`,
      )
    }
    declared.add(id)
    return id
  }

  function entries<T>(kind: 'store' | 'map', name: string, options: StoreOptions = {}) {
    checkKeys(`${call}: the store "${name}"`, options, ['ttl'])
    const ttl = options.ttl === undefined ? undefined : parseDuration(`${call}: ttl`, options.ttl, 1)
    return expiringStore<T>(host, scope, declare(kind, name), ttl)
  }

  const handler = setup({
    get key() {
      return scope.turn.key as K
    },
    get eventTime() {
      return host.watermark
    },
    partition: host.partition,
    now: () => host.now(),
    store: (name, options) => valueStore(entries('store', name, options), scope),
    mapStore: (name, options) => mapStore(entries('map', name, options), scope),
    timer(name, clock, fire) {
      if (checkChoice(`${call}: a timer's clock`, clock, ['event', 'wall']) === 'event') hasEventTimers = true
      checkFunction(`${call}: a timer's callback`, fire)
      return keyedTimer(host, scope, declare('timer', name), clock, ({ at, key }) => fire({ at, key: key as K }))
    },
    counter(name) {
      checkName(`${call}: the name of a counter`, name)
      return { add: (by) => host.count(name, by) }
    },
    emit(value, options) {
      const { key, timestamp, headers, window } = scope.turn
      if (options !== undefined) checkKeys(`${call}: emit`, options, ['timestamp', 'headers'])
      host.emit({
        key,
        value: snapshot(value) ?? null,
        timestamp: options?.timestamp === undefined ? timestamp : parseTimestamp(options.timestamp),
        headers: options?.headers ?? headers,
        window,
      })
    },
  })
  scope.refuseAsync(handler)
  checkFunction(`${call}: what its setup returns`, handler)
  running = true

  return {
    process(record) {
      const { key, timestamp, headers, window } = record
      const turn = { key, id: keyId(key), timestamp, headers, window, clock: Math.max(timestamp, host.streamTime) }
      scope.run(turn, handler, record.value as In, record as StreamRecord<In, K>)
    },
    ...(hasEventTimers ? { hold: (watermark: number) => watermark - holdBack } : {}),
  }
}

/** `defineOperator` for the built-in operators, which tell `describe` and the next deployment what they are. */
export function operatorOfKind<In, Out, K = unknown>(
  kind: string,
  name: string,
  setup: Setup<In, Out, K>,
  options: OperatorOptions = {},
): Operator<In, Out, K> {
  const call = callName(kind, name)
  checkFunction(`${call}: the setup`, setup)
  checkKeys(call, options, ['idleTimeout', 'holdBack'])
  const holdBack = parseDuration(`${call}: holdBack`, options.holdBack ?? 0)
  const { idleTimeout } = options
  const spec: StateSpec = {
    kind: 'state',
    name,
    label: kind,
    layout: kind,
    keyed: true,
    tombstones: kind !== 'pairwise' && kind !== 'bufferCount',
    idleTimeout: idleTimeout === undefined ? undefined : parseDuration(`${call}: idleTimeout`, idleTimeout, 1),
    create: (context) => start(context, call, setup, holdBack),
  }
  return Object.freeze({ kind: 'operator', [INTERNAL]: spec })
}

/**
 * An operator with durable state and timers for each key. `setup` runs whenever a partition is taken over: it
 * declares them, and returns the handler. What the handler keeps in its closure is lost in a crash.
 *
 * @example
 * const changes = defineOperator<number, number>('changes', (context) => {
 *   const last = context.store<number>('last')
 *   return (price) => {
 *     if (price !== last.get()) context.emit(price)
 *     last.set(price)
 *   }
 * })
 * prices.pipe(changes)
 */
export function defineOperator<In, Out = In, K = string>(
  name: string,
  setup: Setup<In, Out, K>,
  options?: OperatorOptions,
): Operator<In, Out, K> {
  return operatorOfKind('operator', name, setup, options)
}
