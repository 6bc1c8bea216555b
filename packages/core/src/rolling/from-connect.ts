import { distance } from 'fastest-levenshtein'
import { DAY } from '../duration.ts'
import { MillraceError } from '../errors.ts'
import { badOption, checkChoice, checkKeys } from '../options.ts'
import { EXTRACTORS } from './connect-time.ts'
import type { OpenWindow, Rolling } from './policy.ts'
import { byCount, byEventTime, bySchedule, policyOf, type Rule } from './rules.ts'
import { sinceMidnight } from './schedule.ts'
import { checkTimezone } from './timezone.ts'

/** Keys of Confluent's S3 sink, with their values as text or as JSON has them. */
export type ConnectKeys = Readonly<Record<string, string | number | boolean | undefined>>

const CALL = 'rolling.fromConnect'
const KEYS = [
  'flush.size',
  'rotate.interval.ms',
  'rotate.schedule.interval.ms',
  'rotate.file.on.partition.change',
  'partitioner.class',
  'partitioner.max.open.files',
  'partition.duration.ms',
  'timezone',
  'timestamp.extractor',
  'timestamp.field',
]
const PARTITIONERS = ['Default', 'Field', 'TimeBased', 'Daily', 'Hourly'].map((name) => `${name}Partitioner`)

// A whole connector config may be given, so only a near miss is taken for a mistake.
function checkSpelling(keys: ConnectKeys): void {
  const given = Object.keys(keys ?? {})
  const others = given.filter((key) => KEYS.every((known) => distance(key, known) > 3))
  checkKeys(CALL, keys, others.length === given.length ? KEYS : [...KEYS, ...others])
}

const textOf = (keys: ConnectKeys, key: string) => String(keys[key] ?? '').trim() || undefined

/** Connect turns a limit off with -1. */
function limitOf(keys: ConnectKeys, key: string): number | undefined {
  const text = textOf(keys, key) ?? '-1'
  if (!/^[+-]?\d{1,15}$/.test(text)) throw badOption(`${CALL}: ${key}`, 'a whole number', keys[key])
  return Number(text) > 0 ? Number(text) : undefined
}

function bucketSize(keys: ConnectKeys): number | undefined {
  const duration = limitOf(keys, 'partition.duration.ms')
  const named = textOf(keys, 'partitioner.class')?.replace('io.confluent.connect.storage.partitioner.', '')
  if (named === undefined) return duration
  const partitioner = checkChoice(`${CALL}: partitioner.class`, named, PARTITIONERS)
  if (partitioner === 'DailyPartitioner') return DAY
  if (partitioner === 'HourlyPartitioner') return DAY / 24
  if (partitioner !== 'TimeBasedPartitioner') return undefined
  if (duration !== undefined) return duration
  throw new MillraceError('MR_OPTION', `${CALL}: TimeBasedPartitioner needs a positive partition.duration.ms.`)
}

const byFolderChange: Rule = {
  name: 'partitionChange',
  description: '',
  before: (window, { bucket }) => bucket !== window.lastBucket,
}

function byOpenFiles(limit: number): Rule {
  // A window only counts its buckets. One that was restored from a store knows its last, and may roll early.
  const open = new WeakMap<OpenWindow, Set<string>>()
  const bucketsOf = (window: OpenWindow) => open.get(window) ?? open.set(window, new Set()).get(window)!
  return {
    name: 'maxOpenFiles',
    description: String(limit),
    before: (window, { bucket }) => !bucketsOf(window).add(window.lastBucket).has(bucket) && window.buckets >= limit,
  }
}

/**
 * The window that Confluent's S3 sink would keep for these keys, by its own rules: only the schedule rolls without
 * input, and `rotate.interval.ms` needs time buckets. Keys that do not shape the window are passed over.
 *
 * @example rolling.fromConnect({ 'flush.size': '1000', 'rotate.schedule.interval.ms': '60000', timezone: 'UTC' })
 */
export function fromConnect(keys: ConnectKeys): Rolling {
  checkSpelling(keys)
  const timezone = checkTimezone(`${CALL}: timezone`, textOf(keys, 'timezone') ?? 'UTC')
  const partitionDuration = bucketSize(keys)
  const timeBased = partitionDuration !== undefined
  const choose = <const T extends string>(key: string, text: string, choices: T[]) =>
    checkChoice(`${CALL}: ${key}`, text, choices)
  const extractor = choose('timestamp.extractor', textOf(keys, 'timestamp.extractor') ?? 'Wallclock', [
    'Wallclock',
    'Record',
    'RecordField',
  ])
  const onChange = textOf(keys, 'rotate.file.on.partition.change')?.toLowerCase() ?? 'true'
  const rollsOnChange = choose('rotate.file.on.partition.change', onChange, ['true', 'false']) === 'true'
  const flushSize = limitOf(keys, 'flush.size')
  if (flushSize === undefined && textOf(keys, 'flush.size')) {
    throw badOption(`${CALL}: flush.size`, 'at least 1', keys['flush.size'])
  }
  const interval = limitOf(keys, 'rotate.interval.ms')
  const schedule = limitOf(keys, 'rotate.schedule.interval.ms')
  const openFiles = limitOf(keys, 'partitioner.max.open.files')
  const rules = [
    flushSize !== undefined && byCount(flushSize),
    timeBased && interval !== undefined && byEventTime(interval),
    timeBased && interval !== undefined && rollsOnChange && byFolderChange,
    schedule !== undefined && bySchedule(sinceMidnight(schedule, timezone)),
    openFiles !== undefined && byOpenFiles(openFiles),
  ].filter((rule) => rule !== false)
  const timeOf = EXTRACTORS[timeBased ? extractor : 'Record'](textOf(keys, 'timestamp.field') ?? 'timestamp')
  return policyOf(rules, {
    partitionDuration,
    grace: 0,
    timezone,
    byEventTime: !timeBased || extractor === 'Record',
    timeOf,
  })
}
