import { partitionFor } from '@millrace/core'
import { memoryStorage } from '@millrace/runtime'
import { defineSource, rolling, topic, topology, tumbling } from 'millrace'
import { testDriver } from 'millrace/testing'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { clusterRig } from './cluster-rig.ts'

async function drive(build, options = {}) {
  const app = topology('app')
  build(app)
  const driver = await testDriver(app, options)
  onTestFinished(() => driver.close())
  return driver
}
const valuesOf = async (driver, name) => (await driver.read(name)).map(({ value }) => value)
const at = (timestamp, partition = 0) => ({ key: 'k', value: 1, timestamp, partition })
const lateIn = (pipeline) => pipeline.status().stages.reduce((sum, { counters }) => sum + (counters.late ?? 0), 0)

describe('a window after batches', () => {
  const countBatched = (options) => (app) =>
    app
      .stream('in')
      .window(rolling(options))
      .batches('bulk')
      .groupBy(() => 'all')
      .window(tumbling('1s'))
      .aggregate('records', { initial: () => 0, add: (total, { records }) => total + records.length })
      .to(topic('out'))

  it('waits for what an idle partition still holds', async () => {
    const driver = await drive(countBatched({ flushSize: 2 }), { partitions: 2 })
    await driver.send('in', [at(100, 0)])
    await driver.send('in', [at(5000, 1), at(5001, 1)])
    await driver.flush({ closeWindows: true })
    expect(await valuesOf(driver, 'out')).toEqual([1, 2])
  })

  it('takes a bucket that a much later record has rolled', async () => {
    const driver = await drive(countBatched({ partitionDuration: '1s' }))
    await driver.send('in', [at(100), at(200), at(5000), at(9000)])
    await driver.flush({ closeWindows: true })
    expect(lateIn(driver)).toBe(0)
    expect(await valuesOf(driver, 'out')).toEqual([2, 1, 1])
  })

  it('moves on once a flush has rolled them', async () => {
    const driver = await drive(countBatched({ flushSize: 10, partitionDuration: '1s', grace: '1h' }))
    await driver.send('in', [at(100), at(5000)])
    await driver.flush()
    expect(await valuesOf(driver, 'out')).toEqual([1])
  })
})

describe('idleTimeout behind a repartition', () => {
  const counted = (stream, idleTimeout) =>
    stream
      .groupBy(() => 'all')
      .window(tumbling(100, { idleTimeout }))
      .count('counts')
      .to(topic('out'))
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

  it('does not act while a sender that was idle has input in hand', async () => {
    const rig = clusterRig()
    const slowly = async (value) => {
      if (value === 'quick') return value
      vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 7_200_000 })
      await pause(300)
      return value
    }
    onTestFinished(() => void vi.useRealTimers())
    const pipeline = await rig.launch((app) => counted(app.stream('in').mapAsync(slowly), '1h'), { fetchWait: 20 })
    await rig.write('in', ['quick'])
    await pipeline.idle()
    await rig.write('in', ['slow'])
    await pipeline.flush({ closeWindows: true })
    expect(rig.values('out')).toEqual([2])
  })

  it('does not act after a stop, before a source has said what it has', async () => {
    const rig = clusterRig()
    const rows = [1]
    const source = defineSource('rows', async function* ({ position = 0, sleep }) {
      if (position > 0) await pause(300)
      for (;;) {
        const records = rows.slice(position).map((value) => ({ value, timestamp: 0 }))
        position = rows.length
        yield { records, position, caughtUp: true }
        await sleep('1h')
      }
    })
    const build = (idleTimeout) => (app) => counted(app.stream(source), idleTimeout)
    await rig.deploy(build('1h'))
    rows.push(2)
    await pause(100)
    await rig.launch(build(50), { sessionTimeout: 3_600_000 })
    await vi.waitFor(() => expect(rig.values('out')).toHaveLength(1), { timeout: 20_000 })
    expect(rig.values('out')).toEqual([2])
  })
})

it('forgets the senders of an input that has been taken away', async () => {
  const rig = clusterRig({ wide: 2, narrow: 1 })
  const from = (name) => (app) =>
    app
      .stream(name)
      .groupBy(() => 'all')
      .window(tumbling('1s'))
      .count('counts')
      .to(topic('out'))
  await rig.write('wide', [1], { partition: 1 })
  const busy = await rig.launch(from('wide'), { idleAfter: 3_600_000 })
  await vi.waitFor(() => expect(busy.status().stages.map(({ read }) => read)).toEqual([1, 1]), { timeout: 20_000 })
  await busy.stop()
  await rig.write('narrow', [1], { timestamp: 5000 })
  await rig.deploy(from('narrow'))
  expect(rig.values('out')).toEqual([1])
})

it('gives up on many unmatched records over several commits', async () => {
  const rig = clusterRig({ left: 1, right: 1 })
  const values = Array.from({ length: 7000 }, (_, index) => index)
  await rig.write('left', values)
  const build = (app) =>
    app
      .stream('left')
      .leftJoin('pairs', app.stream('right'), { after: '1s', combine: (left) => left })
      .to(topic('out'))
  const pipeline = await rig.launch(build, { batchSize: 50, memory: 400_000 })
  await pipeline.flush({ closeWindows: true })
  expect(rig.values('out')).toEqual(values)
  expect(Math.max(...pipeline.events.map(({ written = 0 }) => written))).toBeLessThan(5000)
})

it('keeps a quiet partition idle through a takeover', async () => {
  const rig = clusterRig({ in: 2 })
  const build = (app) =>
    app
      .stream('in')
      .groupBy(() => 'all')
      .window(tumbling('1s'))
      .count('counts')
      .to(topic('out'))
  await rig.write('in', [1, 2], { partition: 0, timestamp: 100 })
  await rig.deploy(build)

  await rig.launch(build, { idleAfter: 3_600_000 })
  await rig.write('in', [3], { partition: 1, timestamp: 5000 })

  await vi.waitFor(() => expect(rig.values('out')).toEqual([2]), { timeout: 20_000 })
})

it('finds out that a quiet source has been fenced, and takes it over again', async () => {
  const rig = clusterRig()
  const source = defineSource('rows', async function* ({ sleep }) {
    yield { records: [], position: 0, caughtUp: true }
    await sleep('1h')
  })
  const pipeline = await rig.launch((app) =>
    app
      .stream(source)
      .groupBy(() => 'all')
      .window(tumbling('1s'))
      .count('counts')
      .to(topic('out')),
  )
  await pipeline.idle()

  await rig.log.claim(`app/${rig.checkpoint('stage/source:rows/0').owner}`)

  const retries = () => pipeline.events.filter(({ type }) => type === 'retrying').map(({ task, code }) => [task, code])
  await vi.waitFor(() => expect(retries()).toContainEqual(['stage/source:rows/0', 'MR_FENCED']), { timeout: 20_000 })
})

it.each([1, 2])(
  'has a stream of %i partition(s) wait for a table that a source is still loading',
  async (partitions) => {
    const rig = clusterRig({ in: partitions })
    const source = defineSource('rows', async function* ({ sleep }) {
      yield { records: [{ key: 'other', value: 'first', timestamp: 0 }], position: 1, caughtUp: false }
      await sleep(200)
      yield { records: [{ key: 'k', value: 'second', timestamp: 0 }], position: 2, caughtUp: true }
      await sleep('1h')
    })
    await rig.write('in', [1], { partition: partitionFor('k', partitions), timestamp: 1000 })

    await rig.launch((app) =>
      app
        .stream('in')
        .leftJoin('found', app.stream(source).toTable('table'), { combine: (value, row) => [value, row] })
        .to(topic('out')),
    )

    await vi.waitFor(() => expect(rig.values('out')).toEqual([[1, 'second']]), { timeout: 20_000 })
  },
)

it('does not time out over a record that came while an idle partition was being restored', async () => {
  const rig = clusterRig()
  const build = (app) =>
    app
      .stream('in')
      .groupByKey()
      .window(tumbling('1h', { idleTimeout: '1h' }))
      .count('counts')
      .to(topic('out'))
  await rig.write('in', [1])
  const first = await rig.launch(build)
  await first.idle()
  // The end of an aborted transaction makes it commit once more, while idle.
  const partition = rig.cluster.partition({ topic: 'in', partition: 0 })
  const aborted = {}
  partition.append(aborted, { key: null, value: Buffer.from('0'), timestamp: 0, headers: [] }, 0)
  partition.finish(aborted, false)
  await first.idle()
  await first.stop()

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 7_200_000 })
  onTestFinished(() => void vi.useRealTimers())
  const storage = memoryStorage()
  const restore = storage.restore.bind(storage)
  storage.restore = (...given) => rig.write('in', [2]).then(() => restore(...given))
  const second = await rig.launch(build, { storage })
  await second.flush({ closeWindows: true })

  expect([rig.values('out'), lateIn(second)]).toEqual([[2], 0])
})
