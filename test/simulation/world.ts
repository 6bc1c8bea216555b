import { MemoryBucket } from '../../packages/s3/src/stores/memory.ts'
import { FakeClock } from '../../packages/testing/src/fake-clock.ts'
import { MemoryCluster } from '../../packages/testing/src/memory-log-cluster.ts'
import { MemoryDatabase } from './database.ts'
import { Warehouse } from './iceberg.ts'
import { LateMarkers } from './markers.ts'
import type { Random } from './random.ts'
import type { Row } from './scenario.ts'

export const START = Date.UTC(2030, 0, 10)

/** A tick that is asked for by a microtask runs once no microtask is left, with no turn of the event loop. */
const settled = () => new Promise<void>((resolve) => queueMicrotask(() => process.nextTick(resolve)))

/** The servers, the true time, and the record of one run. */
export class World {
  readonly clock = new FakeClock({ now: START, yield: settled })
  readonly cluster = new MemoryCluster({ clock: this.clock, transactionTimeoutMs: 8000 })
  readonly markers = new LateMarkers(this)
  readonly bucket = new MemoryBucket()
  readonly warehouse = new Warehouse(this)
  readonly database = new MemoryDatabase(this.clock, 4000)
  /** What each plain sink has been given. */
  readonly posted = new Map<string, Row[]>()
  readonly violations: string[] = []
  /** How often each kind of thing happened. */
  readonly counts = new Map<string, number>()

  /** Timers that have fired in any process. */
  steps = 0
  /** Called after each request that may have changed the bucket. */
  watchBucket = () => {}
  /** An input has lost records. */
  truncated = false
  /** A key in an unexpected partition has made the app add a repartition while it ran. */
  repartitioned = false
  /** Why the run has ended early, with the app having said what went wrong. */
  reported: string | undefined
  private tokens = 0

  constructor(
    readonly random: Random,
    private readonly print: ((line: string) => void) | undefined,
  ) {}

  note(who: string, what: string, detail?: () => string): void {
    this.print?.(
      `${String(this.clock.now() - START).padStart(6)} ${who.padEnd(5)} ${what}${detail ? ` ${detail()}` : ''}`,
    )
  }

  count(what: string): void {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1)
  }

  violate(text: string): void {
    this.note('', `VIOLATION ${text}`)
    this.violations.push(text)
  }

  token(): string {
    return `token-${++this.tokens}`
  }
}
