import { partitionFor } from '@millrace/core'
import { diskScratch, memoryStorage } from '@millrace/runtime'
import { defineSink, rolling, topic, tumbling } from 'millrace'
import { describe, expect, it, vi } from 'vitest'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { clusterRig } from './cluster-rig.ts'

const tasksOf = (pipeline) =>
  pipeline
    .status()
    .tasks.map(({ partition }) => partition)
    .sort()
const counts = (app) => app.stream('in').groupByKey().count('n').toStream().to(topic('out'))

describe('several processes', () => {
  it('share the partitions, move as few as they can, and go back to the state that they hold', async () => {
    const rig = clusterRig({ in: 6 })
    const storage = memoryStorage()
    const a = await rig.launch(counts, { instanceId: 'a' })
    const b = await rig.launch(counts, { instanceId: 'b' })
    await vi.waitFor(() => expect(tasksOf(b)).toHaveLength(3))
    await b.idle()
    const before = [tasksOf(a), tasksOf(b)]
    const c = await rig.launch(counts, { instanceId: 'c', storage })
    await vi.waitFor(() => expect([tasksOf(a), tasksOf(b)]).toEqual(before.map((tasks) => tasks.slice(0, 2))))
    await c.idle()
    const held = tasksOf(c)
    await c.stop()
    await a.idle()
    const again = await rig.launch(counts, { instanceId: 'c', storage })
    await vi.waitFor(() => expect(tasksOf(again)).toEqual(held))
  })

  it('fetch a key that lives elsewhere', async () => {
    const rig = clusterRig({ in: 2 })
    const pipelines = [await rig.launch(counts, { instanceId: 'a' }), await rig.launch(counts, { instanceId: 'b' })]
    await vi.waitFor(() => expect(tasksOf(pipelines[1])).toHaveLength(1))
    const partition = partitionFor('k', 2)
    await rig.write('in', [1, 1], { partition })
    await pipelines[0].idle()
    const [owner, other] = tasksOf(pipelines[0]).includes(partition) ? pipelines : pipelines.toReversed()
    expect(await owner.store('n').get('k')).toBe(2)
    expect(await other.store('n').get('k')).toBe(2)
    await expect(other.flush({ closeWindows: true })).rejects.toThrow('MR_NOT_ALONE')
  })
})

describe('the memory budget', () => {
  const values = Array.from({ length: 4000 }, (_, index) => `${index}`.padEnd(1000, '.'))
  async function windows(options) {
    const rig = clusterRig()
    const batches = []
    await rig.write('in', values)
    const sink = defineSink('list', () => ({ write: ({ trigger, records }) => batches.push({ trigger, records }) }))
    await rig.deploy(
      (app) =>
        app
          .stream('in')
          .window(rolling({ flushSize: 1e6 }))
          .to(sink),
      { memory: 1 << 20, ...options },
    )
    expect(batches.flatMap(({ records }) => records.map(({ value }) => value))).toEqual(values)
    return [...new Set(batches.map(({ trigger }) => trigger))]
  }

  it('spills a large window to disk', async () => {
    expect(await windows({ scratch: diskScratch(temporaryFolder()) })).toEqual(['flush'])
  })

  it('rolls it when the disk is full', async () => {
    const append = () => {
      throw new Error('ENOSPC')
    }
    expect(await windows({ scratch: () => ({ append, close() {} }) })).toEqual(['memory', 'flush'])
  })

  it('closes a window of many keys over several commits, with the next records waiting their turn', async () => {
    const rig = clusterRig()
    const keys = 35_000
    const build = (app) =>
      app
        .stream('in', { timestamp: ([, time]) => time })
        .groupBy(([key]) => `k${key}`)
        .window(tumbling(10))
        .count('n')
        .map((count, { window }) => [window.start, count])
        .to(topic('out'))
    await rig.write(
      'in',
      Array.from({ length: keys }, (_, key) => [key, 0]),
    )
    await rig.deploy(build)
    await rig.write('in', [[0, 10]])
    await rig.write('in', [
      [0, 11],
      [0, 20],
    ])
    const first = await rig.launch(build, { memory: 1 << 20 })
    await new Promise((resolve) => first.events$.subscribe(({ written }) => written > 0 && resolve(first.abandon())))
    expect(rig.values('out').length).toBeLessThan(keys)
    await rig.deploy(build)
    expect(rig.values('out')).toEqual([...Array(keys).fill([0, 1]), [10, 2]])
  })
})

describe('a sink', () => {
  it('is tried again after a passing failure, and can be paused', async () => {
    const rig = clusterRig()
    const rows = []
    let failures = 2
    const write = ({ records }) => {
      if (failures-- > 0) throw Object.assign(new Error('away'), { retryable: true })
      rows.push(...records.map(({ value }) => value))
    }
    const pipeline = await rig.launch((app) => app.stream('in').to(defineSink('list', () => ({ write }))))
    await rig.write('in', [1])
    await pipeline.flush()
    expect(pipeline.events.filter(({ type }) => type === 'retrying').map(({ delayMs }) => delayMs)).toEqual([100, 200])
    pipeline.pause({ sink: 'list' })
    await rig.write('in', [2])
    await expect(pipeline.flush()).rejects.toThrow('MR_PAUSED')
    expect(rows).toEqual([1])
    pipeline.resume()
    await pipeline.flush()
    expect(rows).toEqual([1, 2])
  })

  it('that hangs makes a stop time out, and loses nothing', async () => {
    const rig = clusterRig()
    const rows = []
    const into = (write) => (app) =>
      app
        .stream('in')
        .window(rolling({ flushSize: 9 }))
        .to(defineSink('list', () => ({ write })))
    await rig.write('in', [1])
    const pipeline = await rig.launch(into(() => new Promise(() => {})))
    await pipeline.idle()
    await expect(pipeline.stop({ timeout: 20 })).rejects.toThrow('MR_STOP_TIMEOUT')
    await rig.deploy(into(({ records }) => rows.push(records[0].value)))
    expect(rows).toEqual([1])
  })
})
