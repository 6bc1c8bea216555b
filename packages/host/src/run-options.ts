import { type ByteSize, badOption, checkCount, type Duration, parseByteSize, parseDuration } from '@millrace/core'
import { DEFAULT_SETTINGS, type Settings } from '@millrace/runtime'
import { LOG_OPTIONS, type LogOptions } from './open-log.ts'

/** Where and how an app runs. */
export interface RunOptions extends LogOptions {
  /** The process's budget for buffers and caches. By default 128 MB. */
  readonly memory?: ByteSize | undefined
  /** How often a processing stage commits. By default 100 ms. */
  readonly commitInterval?: Duration | undefined
  /** How long a silent process keeps its tasks. By default 10 s. */
  readonly sessionTimeout?: Duration | undefined
  /** How long a start waits for Kafka or another server that is away. By default it is refused at once. */
  readonly startTimeout?: Duration | undefined
  /** The most input records that go through the operators at a time. By default 500. */
  readonly batchSize?: number | undefined
  /** How long a partition must be caught up and quiet before it stops holding event time back. By default 1 s. */
  readonly idleAfter?: Duration | undefined
  /** How long a batch may stay inside `pipe` with nothing coming out. By default a minute. */
  readonly pipeTimeout?: Duration | undefined
  /** How often to look for new partitions and matching topics. By default 15 s. */
  readonly discoveryInterval?: Duration | undefined
  /** How long a write or a task may make no progress before its health is `stalled`. By default 30 s. */
  readonly stallAfter?: Duration | undefined
  /** How many further processes keep a warm copy of each task's state, to take over after a crash. By default none. */
  readonly standbyReplicas?: number | undefined
  /** What other processes call this one when it owns a key, such as its URL. By default the host name. */
  readonly address?: string | undefined
}

const NOT_OPTIONS = ['fetchWait', 'trustsTimestamps', 'liveIdleAfter'] as const
const SETTINGS = Object.keys(DEFAULT_SETTINGS).filter((name) => !NOT_OPTIONS.includes(name as never))
export const RUN_OPTIONS = [...LOG_OPTIONS, ...SETTINGS, 'address']

const LEAST_MEMORY = 1024 * 1024

type Interval = Exclude<keyof Settings, 'memory' | 'batchSize' | 'standbyReplicas' | (typeof NOT_OPTIONS)[number]>

export function settingsOf(options: RunOptions): Settings {
  const interval = (name: Interval, least = 1) =>
    parseDuration(`run: ${name}`, options[name] ?? DEFAULT_SETTINGS[name], least)
  const memory = parseByteSize('run: memory', options.memory ?? DEFAULT_SETTINGS.memory)
  // `memory: 512` is far more likely to mean megabytes than bytes.
  if (memory < LEAST_MEMORY) throw badOption('run: memory', `at least 1 MB, written as in '128MB'`, options.memory)
  return {
    ...DEFAULT_SETTINGS,
    memory,
    batchSize: checkCount('run: batchSize', options.batchSize ?? DEFAULT_SETTINGS.batchSize),
    standbyReplicas: checkCount('run: standbyReplicas', options.standbyReplicas ?? DEFAULT_SETTINGS.standbyReplicas, 0),
    commitInterval: interval('commitInterval', 0),
    sessionTimeout: interval('sessionTimeout'),
    startTimeout: interval('startTimeout', 0),
    idleAfter: interval('idleAfter', 0),
    liveIdleAfter: options.idleAfter === undefined ? DEFAULT_SETTINGS.liveIdleAfter : interval('idleAfter', 0),
    pipeTimeout: interval('pipeTimeout'),
    stallAfter: interval('stallAfter'),
    discoveryInterval: interval('discoveryInterval'),
  }
}
