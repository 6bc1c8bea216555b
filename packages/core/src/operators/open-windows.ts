import type { AnyRecord } from '../record.ts'

/** One kind of window at work in one partition. It emits its own rows. */
export interface OpenWindows {
  /** Adds the record to the open windows that it falls in, and says whether it came in time for all its windows. */
  add(record: AnyRecord): boolean
  /** The least timestamp of a final row that is yet to come. */
  hold(watermark: number): number
}
