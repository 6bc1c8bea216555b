import { MillraceError } from '../errors.ts'
import { badOption, checkFunction, checkKeys, checkName } from '../options.ts'
import { parseTimestamp, type Timestamp } from '../timestamp.ts'
import type { OpenWindow } from './policy.ts'
import type { Rule } from './rules.ts'

/**
 * One's own reason to roll. It is only asked about a window that holds a record.
 *
 * @example { name: 'endOfDay', after: (event) => event.type === 'close' }
 */
export interface Trigger<V = unknown> {
  /** Shown as the reason for the roll. */
  readonly name: string
  /** True rolls the window first, so that this value opens the next one. */
  readonly before?: (value: V, window: OpenWindow) => boolean
  /** True rolls the window with this value as its last. */
  readonly after?: (value: V, window: OpenWindow) => boolean
  /** The wall-clock time at which to roll, if any. Asked again after each batch of input. */
  readonly at?: (window: OpenWindow) => Timestamp | null | undefined
}

const BUILT_IN =
  'flushSize flushBytes rotateInterval rotateSchedule partitionDuration flush stop memory retention'.split(' ')

function ruleOf<V>(where: string, trigger: Trigger<V>): Rule {
  checkKeys(where, trigger, ['name', 'before', 'after', 'at'])
  const name = checkName(`${where}.name`, trigger.name)
  const { before, after, at } = trigger
  if (!before && !after && !at) throw new MillraceError('MR_OPTION', `${where} needs before, after or at.`)
  for (const [key, call] of Object.entries({ before, after, at })) {
    if (call === undefined) continue
    // A promise is truthy, so it would roll on every record.
    if (checkFunction(`${where}.${key}`, call).constructor.name === 'AsyncFunction') {
      throw badOption(`${where}.${key}`, 'a synchronous function', call)
    }
  }
  return {
    name,
    description: '',
    before: before && ((window, { record }) => before(record.value as V, window)),
    after: after && ((window, { record }) => after(record.value as V, window)),
    at:
      at &&
      ((window) => {
        const time = at(window) ?? Infinity
        return time === Infinity ? time : parseTimestamp(time)
      }),
  }
}

/** Checks one's own triggers, and gives them the form of the built-in ones. */
export function rulesOf<V>(call: string, triggers: readonly Trigger<V>[]): Rule[] {
  if (!Array.isArray(triggers)) throw badOption(`${call}: triggers`, 'a list', triggers)
  const taken = new Set(BUILT_IN)
  return triggers.map((trigger, index) => {
    const where = `${call}: triggers[${index}]`
    const rule = ruleOf(where, trigger)
    if (taken.has(rule.name)) throw badOption(`${where}.name`, 'a name that no other trigger has', rule.name)
    taken.add(rule.name)
    return rule
  })
}
