import type { Clock, Log, Logger } from '@millrace/core'
import type { Scratch } from './scratch.ts'
import type { StateStorage } from './storage.ts'

/** All that the runtime takes from the world. Whoever opened these closes them, in `close`. */
export interface Host {
  readonly log: Log
  readonly clock: Clock
  /** For timeouts and pauses between tries, where `clock` stands still unless a test moves it. By default `clock`. */
  readonly retryClock?: Clock | undefined
  readonly storage: StateStorage
  /** Where rolling windows spill: `diskScratch(dir)`. With none, the memory budget rolls them instead. */
  readonly scratch: Scratch | undefined
  readonly logger: Logger
  /** The same after a restart on the same data folder, and unlike any other live process's. */
  readonly instanceId: string
  /** How others are told where this process is, such as its host name or the admin server's URL. */
  readonly address: string
  /** Text that no other call gives, in any process. */
  token(): string
  readonly settings: Settings
  /** Awaited once the pipeline has stopped or failed, before `done` settles. */
  close(): Promise<void>
}

/** Durations are milliseconds, sizes bytes. */
export interface Settings {
  /** The budget for buffers and caches. */
  readonly memory: number
  readonly commitInterval: number
  readonly sessionTimeout: number
  /** How long a start waits for a server that is away. */
  readonly startTimeout: number
  /** The most input records that go through the operators at a time. */
  readonly batchSize: number
  /** How long a partition must be caught up and quiet before it stops holding event time back. */
  readonly idleAfter: number
  /** The same for a live partition, where every window's grace already covers a delay of `idleAfter`. */
  readonly liveIdleAfter: number
  /** How long a batch may stay inside `pipe` with nothing coming out. */
  readonly pipeTimeout: number
  /** How often to look for new partitions and matching topics. */
  readonly discoveryInterval: number
  /** How long a task may make no progress before its health is `stalled`. */
  readonly stallAfter: number
  /** How long one fetch waits for records. */
  readonly fetchWait: number
  /** How many further processes keep a warm copy of each task's state. */
  readonly standbyReplicas: number
  /** Timestamps ahead of the wall clock move event time at once. For the test driver, whose clock stands still. */
  readonly trustsTimestamps: boolean
}

export const DEFAULT_SETTINGS: Settings = {
  memory: 128 * 1024 * 1024,
  commitInterval: 100,
  sessionTimeout: 10_000,
  startTimeout: 0,
  batchSize: 500,
  idleAfter: 1000,
  liveIdleAfter: 150,
  pipeTimeout: 60_000,
  discoveryInterval: 15_000,
  stallAfter: 30_000,
  fetchWait: 5000,
  standbyReplicas: 0,
  trustsTimestamps: false,
}
