import type { Headers } from '@millrace/core'
import type { Data } from './schema.ts'

/** A record as Connect's transforms see it. One from a source connector has no partition, offset or timestamp. */
export interface ConnectRecord {
  readonly topic: string
  readonly partition: number | null
  readonly offset: number | null
  readonly timestamp: number | null
  readonly key: Data
  readonly value: Data
  readonly headers: Headers
  /** Debezium's change event, once the value has been replaced by the row in it. */
  readonly envelope?: Data | undefined
}
