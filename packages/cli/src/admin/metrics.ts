// Series of tasks and counters come from the process that does the work, so they add up over the processes. Series of the
// whole app are the same in every process.
import { type Health, lagOf, type Overview, type Running, type StageStatus, type Status } from '@millrace/runtime'
import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client'
import { sum } from '../text.ts'

type Labels = Record<string, string | number>
type Sample = readonly [labels: Labels, value: number]

interface Scrape {
  readonly status: Status
  readonly overview: Overview
  /** The tasks that this process speaks for. */
  readonly tasks: Overview['tasks']
}

/** A metric that is worked out at each scrape. Samples with equal labels add up, unless it takes the `greatest`. */
interface Reading {
  readonly name: string
  readonly help: string
  readonly labels: readonly string[]
  readonly greatest?: boolean
  samples(scrape: Scrape): Sample[]
}

const OWN_COUNTERS = ['late', 'skipped', 'deadLettered', 'tombstones']

const reading = (name: string, help: string, labels: readonly string[], samples: Reading['samples']): Reading => ({
  name,
  help,
  labels,
  samples,
})

const single = (name: string, help: string, value: (scrape: Scrape) => number) =>
  reading(name, help, [], (scrape) => [[{}, value(scrape)]])

const byStage = (name: string, help: string, value: (stage: StageStatus) => number | undefined) =>
  reading(name, help, ['stage'], ({ status }) =>
    status.stages.map((stage) => [{ stage: stage.name }, value(stage) ?? 0]),
  )

type Window = NonNullable<Status['tasks'][number]['window']>

const bySink = (name: string, help: string, value: (windows: Window[], now: number, stage: StageStatus) => number) =>
  reading(name, help, ['sink'], ({ status: { stages, now }, tasks }) =>
    stages.flatMap((stage): Sample[] => {
      const windows = tasks.flatMap((task) => (task.stage === stage.name && task.window ? [task.window] : []))
      return stage.sink === null ? [] : [[{ sink: stage.sink }, value(windows, now, stage)]]
    }),
  )

/** A sink may have the name of a processing stage that reads the same topic. */
const byInput = (name: string, help: string, value: typeof lagOf): Reading => ({
  ...reading(name, help, ['stage', 'topic', 'partition'], ({ tasks }) =>
    tasks.flatMap(({ stage, inputs }) =>
      inputs.map((input): Sample => [{ stage, topic: input.topic, partition: input.partition }, value(input)]),
    ),
  ),
  greatest: true,
})

const byStore = (name: string, help: string, field: 'bytes' | 'restoreRemaining') =>
  reading(name, help, ['store'], ({ tasks }) =>
    tasks.flatMap(({ stores }) => stores.map((store): Sample => [{ store: store.name }, store[field]])),
  )

function healthOf(
  prefix: string,
  what: string,
  labels: string[],
  all: (overview: Overview) => [Labels, Health][],
): Reading[] {
  const readings = [
    reading(
      `${prefix}health`,
      `1, with the state of ${what} and the code of its cause.`,
      [...labels, 'state', 'code'],
      ({ overview }) => all(overview).map(([own, { state, code = '' }]) => [{ ...own, state, code }, 1]),
    ),
    reading(`${prefix}health_since_timestamp_seconds`, `When ${what} entered that state.`, labels, ({ overview }) =>
      all(overview).map(([own, { since }]) => [own, since / 1000]),
    ),
  ]
  return readings.map((each) => ({ ...each, greatest: true }))
}

const OF_THE_APP: Reading[] = [
  ...healthOf('', 'the app', [], ({ health }) => [[{}, health]]),
  ...healthOf('sink_', 'the sink', ['sink'], ({ sinks }) => sinks.map(({ name, health }) => [{ sink: name }, health])),
  single(
    'app_lag_records',
    'Offsets that the app has yet to process, each counted once.',
    ({ overview }) => overview.lag,
  ),
  {
    ...reading('sink_lag_records', 'Offsets that have yet to reach the sink.', ['sink', 'topic'], ({ overview }) =>
      overview.sinks.flatMap(({ name, lagByTopic }) =>
        Object.entries(lagByTopic).map(([topic, lag]): Sample => [{ sink: name, topic }, lag]),
      ),
    ),
    greatest: true,
  },
  single('processes', 'Processes of the app that answer.', ({ overview }) =>
    sum(overview.members, ({ process }) => Number(process !== null)),
  ),
  reading(
    'watermark_delay_seconds',
    'How far the watermark of an open window or join is behind the wall clock.',
    ['operator'],
    ({ overview }) =>
      overview.eventTime.flatMap(({ name, watermark, open }): Sample[] =>
        watermark === null || open === 0 ? [] : [[{ operator: name }, (overview.now - watermark) / 1000]],
      ),
  ),
  reading(
    'dead_letters',
    'Records in a topic of dead letters or late records that have not been replayed.',
    ['topic'],
    ({ overview }) => overview.deadLetters.map(({ topic, records }) => [{ topic }, records]),
  ),
  bySink('sink_paused', '1 while the sink is paused.', (_windows, _now, stage) => Number(stage.paused)),
]

const OF_THE_PROCESS: Reading[] = [
  single('running', '1 while the pipeline runs.', ({ status }) => Number(status.phase === 'running')),
  single('rebalances_total', 'Rebalances that this process took part in.', ({ status }) => status.rebalances),
  single('memory_used_bytes', 'Memory held by buffers and caches.', ({ status }) => status.memory.used),
  single('memory_budget_bytes', 'The budget for buffers and caches.', ({ status }) => status.memory.budget),
  byStage('records_read_total', 'Records read and committed.', (stage) => stage.read),
  byStage('records_written_total', 'Records written and committed.', (stage) => stage.written),
  byStage('records_late_total', 'Records whose window had closed.', ({ counters }) => counters.late),
  byStage('records_skipped_total', 'Records dropped by onError: skip.', ({ counters }) => counters.skipped),
  byStage('records_dead_lettered_total', 'Records sent to a dead-letter topic.', (s) => s.counters.deadLettered),
  byStage('tombstones_total', 'Null values that a stream source passed over.', ({ counters }) => counters.tombstones),
  reading('operator_events_total', "Operators' own counters.", ['stage', 'event'], ({ status }) =>
    status.stages.flatMap(({ name, counters }) =>
      Object.entries(counters)
        .filter(([event]) => !OWN_COUNTERS.includes(event))
        .map(([event, count]): Sample => [{ stage: name, event }, Math.max(0, count)]),
    ),
  ),
  byInput('lag_records', 'Offsets not yet read.', lagOf),
  byInput('uncommitted_records', 'Offsets read but not yet committed.', (i) => Math.max(0, i.position - i.committed)),
  {
    ...reading(
      'event_time_delay_seconds',
      'How far the greatest event time is behind the wall clock.',
      ['stage', 'topic', 'partition'],
      ({ tasks, status }) =>
        tasks.flatMap(({ stage, eventTimes }) =>
          eventTimes.flatMap(({ topic, partition, eventTime }): Sample[] =>
            eventTime === null ? [] : [[{ stage, topic, partition }, (status.now - eventTime) / 1000]],
          ),
        ),
    ),
    greatest: true,
  },
  reading('tasks', 'Tasks of this process.', ['stage', 'phase'], ({ status }) =>
    status.tasks.map(({ stage, phase }) => [{ stage, phase }, 1]),
  ),
  reading('standbys', 'Tasks of other processes whose state this one keeps a copy of.', ['warm'], ({ status }) =>
    status.standbys.map(({ warm }) => [{ warm: String(warm) }, 1]),
  ),
  bySink('open_windows', 'Rolling windows that hold records.', (windows) => windows.length),
  bySink('window_records', 'Records waiting in open windows.', (windows) => sum(windows, ({ records }) => records)),
  bySink('window_bytes', 'Bytes waiting in open windows.', (windows) => sum(windows, ({ bytes }) => bytes)),
  bySink('window_age_seconds', 'How long the oldest window has been open.', (windows, now) =>
    windows.reduce((oldest, { openedAt }) => Math.max(oldest, (now - openedAt) / 1000), 0),
  ),
  byStore('state_bytes', 'The size of the local copy of state.', 'bytes'),
  byStore('restore_remaining_records', 'Changelog offsets still to restore.', 'restoreRemaining'),
]

/** One process of those that answer also speaks for the tasks that have no owner, so that their lag is there once. */
function tasksOf({ instance, superseded }: Status, { tasks, members }: Overview): Overview['tasks'] {
  const [first] = members.flatMap(({ process }) => process?.instance ?? []).sort()
  return tasks.filter(({ owner }) => (owner ?? (superseded ? null : first)) === instance)
}

function combined({ greatest }: Reading, samples: readonly Sample[]): Iterable<Sample> {
  const byLabels = new Map<string, Sample>()
  for (const [labels, value] of samples) {
    const key = JSON.stringify(labels)
    const [, other] = byLabels.get(key) ?? []
    byLabels.set(key, [labels, other === undefined ? value : greatest ? Math.max(other, value) : other + value])
  }
  return byLabels.values()
}

/** Follows a pipeline, and gives a function that renders its metrics in Prometheus's text format. */
export function prometheusMetrics(running: Running): () => Promise<string> {
  const registry = new Registry()
  registry.setDefaultLabels({ app: running.status().app })
  const named = (name: string, help: string, labelNames: readonly string[]) => ({
    name: `millrace_${name}`,
    help,
    labelNames,
    registers: [registry],
  })

  const commits = new Histogram({
    ...named('commit_duration_seconds', 'The time that a commit took.', ['stage']),
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60],
  })
  const sizes = new Histogram({
    ...named('object_size_bytes', 'The size of each object written.', ['sink']),
    buckets: exponentialBuckets(1024, 4, 11),
  })
  const rolls = new Counter(named('rolls_total', 'Rolling windows that rolled.', ['sink', 'trigger']))
  const retries = new Counter(named('retries_total', 'Retriable failures after which a task restarted.', ['code']))
  running.events$.subscribe({
    next(event) {
      if (event.type === 'committed') commits.observe({ stage: event.stage }, event.ms / 1000)
      else if (event.type === 'rolled') rolls.inc({ sink: event.sink, trigger: event.trigger })
      else if (event.type === 'retrying') retries.inc({ code: event.code })
      else if (event.type === 'wrote' && event.bytes !== undefined) sizes.observe({ sink: event.sink }, event.bytes)
    },
    error() {},
  })

  const metrics = [...OF_THE_APP, ...OF_THE_PROCESS].map((each) => {
    const options = named(each.name, each.help, each.labels)
    return { each, metric: each.name.endsWith('_total') ? new Counter(options) : new Gauge(options) }
  })
  return async () => {
    const overview = await running.overview()
    const status = running.status()
    const scrape = { status, overview, tasks: tasksOf(status, overview) }
    for (const { each, metric } of metrics) {
      metric.reset()
      for (const [labels, value] of combined(each, each.samples(scrape))) metric.inc(labels, value)
    }
    return registry.metrics()
  }
}
