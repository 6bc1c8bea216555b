import {
  badOption,
  checkChoice,
  checkKeys,
  checkSwitch,
  type Duration,
  parseDuration,
  type SinkRecord,
} from '@millrace/core'
import { type IsUnavailable, placeholderTest } from '@millrace/formats'

/** The option `debezium` of `jdbc`. */
export interface MirrorOptions<V = unknown, K = unknown> {
  /** The connector's `unavailable.value.placeholder`, if it sets one. */
  readonly placeholder?: string | undefined
  /** How long an event may wait for another that it depends on, such as its parent row's. One minute by default. */
  readonly waitTimeout?: Duration | undefined
  /**
   * The values are rows, as `ExtractNewRecordState` makes them. Rows that carry their schema are recognised without it.
   * Under `'auto'` only those are changes, and any other record is written as it is without `debezium`.
   */
  readonly flattened?: boolean | 'auto' | undefined
  /** For events with no schema: the connector's `time.precision.mode`, where a count could be in either unit. */
  readonly timePrecisionMode?: 'adaptive' | 'adaptive_time_microseconds' | 'connect' | undefined
  /** For events with no schema: the connector's `decimal.handling.mode`, where text could be digits or base64. */
  readonly decimalHandlingMode?: 'precise' | 'string' | undefined
  /** Creates tables and columns from events with no schema, whose values are taken as they are. */
  readonly schemaless?: boolean | undefined
  /** @internal The event that a flattened row was made from, which says where it stands in the source's log. */
  readonly envelope?: ((record: SinkRecord<V, K>) => unknown) | undefined
}

export interface MirrorSettings extends Omit<MirrorOptions, 'placeholder' | 'waitTimeout'> {
  /** Every record is a change event. */
  readonly always: boolean
  readonly isUnavailable: IsUnavailable
  readonly waitTimeout: number
}

const OPTIONS = 'placeholder waitTimeout flattened timePrecisionMode decimalHandlingMode schemaless envelope'.split(' ')

export function checkMirrorOptions(option: boolean | MirrorOptions = false): MirrorSettings | undefined {
  if (option === false) return undefined
  if (option !== true) checkKeys('jdbc: debezium', option, OPTIONS)
  const { placeholder, waitTimeout = '1m', ...given } = option === true ? ({} as MirrorOptions) : option
  const { flattened = false, schemaless, timePrecisionMode, decimalHandlingMode } = given
  const where = (name: string) => `jdbc: debezium.${name}`
  if (typeof flattened !== 'boolean' && flattened !== 'auto')
    throw badOption(where('flattened'), `true, false or 'auto'`, flattened)
  checkSwitch(where('schemaless'), schemaless)
  if (timePrecisionMode !== undefined)
    checkChoice(where('timePrecisionMode'), timePrecisionMode, ['adaptive', 'adaptive_time_microseconds', 'connect'])
  if (decimalHandlingMode !== undefined)
    checkChoice(where('decimalHandlingMode'), decimalHandlingMode, ['precise', 'string'])
  return {
    ...given,
    always: flattened !== 'auto',
    isUnavailable: placeholderTest(where('placeholder'), placeholder),
    waitTimeout: parseDuration(where('waitTimeout'), waitTimeout),
  }
}
