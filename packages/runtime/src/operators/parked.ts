import { type AnyRecord, decodeValue, encodeValue, type Store } from '@millrace/core'

/** A record, and all that is needed to process it later as it would have been now. */
export interface Waiting {
  readonly record: AnyRecord
  readonly input: number
  readonly streamTime: number
  readonly watermark: number
}

/** A parked record as it is stored. */
interface Stored extends Pick<Waiting, 'record' | 'input'> {
  readonly clock: number
  readonly progress: number
}

/**
 * Records that wait in an operator's state while it fires more timers than one commit should hold, as when a window
 * of millions of keys closes. Timers still fire before the record that moved the watermark, and memory stays bounded.
 */
export class Parked {
  constructor(
    private readonly store: Store<Stored>,
    public first: number,
    public next: number,
  ) {}

  get empty(): boolean {
    return this.first === this.next
  }

  /** False for a record that state cannot hold. */
  add({ record, input, streamTime: clock, watermark: progress }: Waiting): boolean {
    let copy: Stored
    try {
      copy = decodeValue(Buffer.from(encodeValue({ record, input, clock, progress }))) as Stored
    } catch {
      return false
    }
    this.store.set(String(this.next++), copy)
    return true
  }

  peek(): Waiting {
    const { record, input, clock, progress } = this.store.get(String(this.first))!
    return { record, input, streamTime: clock, watermark: progress }
  }

  drop(): void {
    this.store.delete(String(this.first++))
  }
}
