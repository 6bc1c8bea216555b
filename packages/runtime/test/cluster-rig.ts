import { planOf, silentLogger, systemClock } from '@millrace/core'
import { DEFAULT_SETTINGS, memoryStorage, planReset, start } from '@millrace/runtime'
import { MemoryCluster } from '@millrace/testing'
import { topology } from 'millrace'
import { onTestFinished } from 'vitest'

/** An in-memory cluster on the real clock, for tests that deploy one version of an app after another. */
export function clusterRig(topics = { in: 1 }, id = 'memory') {
  const cluster = new MemoryCluster({ clock: systemClock, id })
  const log = cluster.connect()
  for (const [name, partitions] of Object.entries(topics)) cluster.createTopic({ name, partitions })
  let tokens = 0

  function hostOf({ instanceId = 'one', storage = memoryStorage(), scratch = undefined, ...settings } = {}) {
    const own = cluster.connect()
    return {
      log: own,
      clock: systemClock,
      storage,
      scratch,
      logger: silentLogger,
      instanceId,
      address: `host-${instanceId}`,
      token: () => `token-${++tokens}`,
      settings: { ...DEFAULT_SETTINGS, idleAfter: 0, commitInterval: 5, sessionTimeout: 200, ...settings },
      close: () => own.close(),
    }
  }

  function planned(build, settings = {}) {
    const app = topology('app', settings)
    build(app)
    return planOf(app)
  }

  async function launch(build, { discard = undefined, rename = undefined, migrate = undefined, ...options } = {}) {
    const host = hostOf(options)
    const pipeline = start(planned(build, { discard, rename, migrate }), host)
    const events = []
    pipeline.events$.subscribe((event) => events.push(event))
    onTestFinished(() => pipeline.abandon())
    await pipeline.ready
    return Object.assign(pipeline, { events, host })
  }

  return {
    cluster,
    log,
    launch,
    planned,
    hostOf,
    /** Runs to the end of the input, and stops. */
    async deploy(build, options = {}) {
      const pipeline = await launch(build, options)
      await pipeline.flush()
      await pipeline.stop()
      return pipeline
    },
    planReset: (build, options = {}) => planReset(planned(build, {}), hostOf(), options),
    async write(topic, values, { partition = 0, key = 'k', timestamp = 0 } = {}) {
      const outbox = log.outbox()
      for (const value of values) outbox.append(topic, partition, key, JSON.stringify(value), timestamp, [])
      await (await log.claim('test')).commit({ outboxes: [outbox] })
    },
    /** The last committed checkpoint of a task. */
    checkpoint(task) {
      const { records } = cluster.topic('app-checkpoints').partitions[0].read(0, Infinity)
      return JSON.parse(String(records.findLast(({ key }) => String(key) === task).value))
    },
    /** The values of a topic, partition by partition. */
    values: (topic) =>
      cluster
        .topic(topic)
        .partitions.flatMap((partition) => partition.read(partition.bounds.start, Infinity).records)
        .map(({ value }) => JSON.parse(String(value))),
  }
}
