import type { Duration, InWindow, Outline, Stream, StreamRecord, Table, WindowBounds } from '@millrace/core'
import type { Observable } from 'rxjs'
import type { PipelineEvent, Status } from './base/status.ts'
import type { DeadLetterEntry, Overview } from './monitor/overview.ts'
import type { SampledRecord, SampleOptions } from './monitor/sample.ts'

export interface ReaderOptions {
  /** How long to wait for another process before rejecting with `MR_KEY_ELSEWHERE` and its `address`. By default 5 s. */
  readonly timeout?: Duration | undefined
}

/** A table's committed rows, in whichever process they are. Text keys come in order. A scan is no snapshot. */
export interface TableReader<V, K> {
  get(key: K): Promise<V | undefined>
  /** The rows with `from <= key < to`, for keys that are text or numbers. Either bound may be left out. */
  range(from?: K, to?: K): AsyncIterable<{ key: K; value: V }>
  /** The rows whose keys begin with this text. */
  prefix(start: string): AsyncIterable<{ key: K; value: V }>
  all(): AsyncIterable<{ key: K; value: V }>
}

/** The committed totals of the windows that are still open, in whichever process they are. */
export interface WindowReader<V, K> {
  /** One key's windows that start at `from` or later and before `to`, earliest first. */
  get(
    key: K,
    starts?: { readonly from?: number; readonly to?: number },
  ): Promise<{ key: K; value: V; window: WindowBounds }[]>
  all(): AsyncIterable<{ key: K; value: V; window: WindowBounds }>
}

/** A pipeline at work. */
export interface Running {
  /** Resolves after a stop, and rejects when the pipeline fails. */
  readonly done: Promise<void>
  /** What happens in this process. It completes when the pipeline ends. */
  readonly events$: Observable<PipelineEvent>
  /**
   * Reads to the present end of the input, through every stage and in every process, rolls what is open, and resolves
   * when the result is visible. `closeWindows` also closes the event-time windows, and needs to own every task.
   */
  flush(options?: { readonly sink?: string | undefined; readonly closeWindows?: boolean | undefined }): Promise<void>
  /** Resolves once the present input has been processed and committed. Rolling windows stay open. */
  idle(): Promise<void>
  /** Rolls what is open, commits and leaves the group. After `timeout` (30 s) the rest is left to the next start, and it rejects. */
  stop(options?: { readonly timeout?: Duration | undefined }): Promise<void>
  /**
   * Stops all reading and writing for one sink that has a rolling window, or for all of them. It holds in this process
   * at once. When it resolves it is stored in the log, and so holds in every process and after a restart.
   */
  pause(options?: { readonly sink?: string | undefined }): Promise<void>
  resume(options?: { readonly sink?: string | undefined }): Promise<void>
  /** Committed state, of a table or by its name. */
  store<V = unknown, K = unknown>(table: Table<V, K> | string, options?: ReaderOptions): TableReader<V, K>
  /** The open windows of an aggregate, given by its results or its name. */
  windows<V = unknown, K = unknown>(
    results: Stream<V, K, InWindow> | string,
    options?: ReaderOptions,
  ): WindowReader<V, K>
  /** The records of `stream` that this process commits from now on. */
  observe<V, K, R>(stream: Stream<V, K, R>): Observable<StreamRecord<V, K> & R>
  /** This process alone, as it stands in memory. */
  status(): Status
  /** The whole app: its health, its lag behind the log's real ends, and the work of every process. It waits at most a few seconds for them. */
  overview(): Promise<Overview>
  /** The next records that leave a step or reach a sink, in any process. They are not committed yet. */
  sample(step: string, options?: SampleOptions): Promise<SampledRecord[]>
  /** The newest records in a dead-letter topic of the app, or in its topic of late records, that have not been replayed. */
  deadLetters(topic: string): Promise<DeadLetterEntry[]>
  outline(): Outline
}

/** A pipeline from the moment that it is started. `status`, `outline`, `events$` and `stop` work before it is ready. */
export interface Pipeline extends Running {
  /** Resolves once it has passed its checks and started its first tasks. It rejects, as `done` does, if the start is refused. */
  readonly ready: Promise<void>
  /** For the test driver: as `idle`, but sources keep their pauses, and the stream times may be moved on. */
  settle(options?: { readonly eventTime?: number }): Promise<void>
  /** Ends at once and commits nothing more, as a crash would, though it leaves the group. */
  abandon(): Promise<void>
}
