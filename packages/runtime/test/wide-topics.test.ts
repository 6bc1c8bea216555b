// What a wide topic costs, counted in requests and bytes.
import { setTimeout as sleep } from 'node:timers/promises'
import { partitionFor } from '@millrace/core'
import { defineSink, rolling, topic, tumbling } from 'millrace'
import { expect, it, onTestFinished, vi } from 'vitest'
import { clusterRig } from './cluster-rig.ts'

const windowed = (app) =>
  app
    .stream('in')
    .groupBy(String)
    .window(tumbling(10, { grace: 0 }))
    .count('n')
    .to(topic('out'))

it('commits the tasks of a process in one transaction', async () => {
  const rig = clusterRig({ in: 64 })
  const pipeline = await rig.launch((app) => app.stream('in').to(topic('out')), { commitInterval: 50 })
  await pipeline.idle()
  const outbox = rig.log.outbox()
  for (let partition = 0; partition < 64; partition++) outbox.append('in', partition, null, '1', 0, [])
  const writer = await rig.log.claim('test')
  const visible = new Set()
  rig.cluster.hook = (step) => void (step === 'ended' && visible.add(rig.values('out').length))
  await writer.commit({ outboxes: [outbox] })
  await vi.waitFor(() => expect(rig.values('out')).toHaveLength(64))
  expect([...visible].filter(Boolean)).toEqual([64])
})

const counted = (app) =>
  app
    .stream('in')
    .groupByKey()
    .window(tumbling(1000, { grace: 0 }))
    .count('n')
    .to(topic('out'))

it('commits a window that closes without waiting for the commit interval', async () => {
  const rig = clusterRig()
  await rig.write('in', [1, 2], { timestamp: 1 })
  const pipeline = await rig.launch(counted, { commitInterval: 600_000 })
  await pipeline.idle()
  await rig.write('in', [3], { timestamp: 1000 })
  await vi.waitFor(() => expect(rig.values('out')).toEqual([2]), 5000)
})

it('commits additions to open windows once a second, until they are queried', async () => {
  const rig = clusterRig()
  const pipeline = await rig.launch(counted)
  const committed = () => rig.checkpoint('stage/in/0').inputs[0].offset
  const end = () => rig.cluster.topic('in').partitions[0].bounds.end
  const add = async () => {
    await rig.write('in', [1], { timestamp: 1 })
    await vi.waitFor(() => expect(pipeline.status().tasks[0].inputs[0].position).toBe(end()), { interval: 5 })
  }
  await add()
  await pipeline.idle()
  // The wall clock stands still, so the second never ends by itself.
  vi.setSystemTime(Date.now())
  onTestFinished(() => void vi.useRealTimers())
  const before = committed()
  await add()
  await sleep(50)
  expect(committed()).toBe(before)

  const now = Date.now()
  await pipeline.windows('n').get('k')
  while (committed() < end()) await sleep(5)
  expect(Date.now()).toBe(now)
})

it('keeps watermarks out of internal topics, and upstream tasks out of checkpoints', async () => {
  async function costAt(partitions) {
    const rig = clusterRig({ in: partitions })
    await rig.write('in', [1], { timestamp: 1 })
    await rig.write('in', [1], { timestamp: 100 })
    await rig.deploy(windowed)
    const reader = rig.checkpoint('stage/app-n-repartition/0')
    const written = rig.cluster.topic('app-n-repartition').partitions.filter(({ bounds }) => bounds.end > 0)
    return { out: rig.values('out'), written: written.length, bytes: JSON.stringify(reader).length }
  }
  const [narrow, wide] = [await costAt(4), await costAt(128)]
  expect(wide).toMatchObject({ out: [1], written: 1 })
  expect(wide.bytes).toBeLessThan(narrow.bytes * 1.5)
})

it('starts a task for a new topic that matches a pattern, and restarts no other', async () => {
  const rig = clusterRig({ 'in-a': 2 })
  const opened = []
  const sink = defineSink('noting', ({ topic, partition }) => {
    opened.push(`${topic}/${partition}`)
    return { write() {} }
  })
  const pipeline = await rig.launch((app) => app.stream(/^in-/).to(sink))
  await pipeline.idle()
  rig.cluster.createTopic({ name: 'in-b', partitions: 1 })
  await pipeline.idle()
  expect(opened.sort()).toEqual(['in-a/0', 'in-a/1', 'in-b/0'])
})

it('names the one record that turns into more than fits in memory, and commits those before it', async () => {
  const rig = clusterRig()
  await rig.write('in', [100_000, 100_000, 200_000])
  const build = (app) =>
    app
      .stream('in')
      .flatMap((count) => Array(count).keys())
      .filter((index) => index === 0)
      .to(topic('out'))
  await expect(rig.deploy(build, { memory: 1 << 20 })).rejects.toThrow(/^MR_FAN_OUT in\[0\]@2: .*`memory`/)
})

it('sends a sink the watermark of an upstream partition that gives it no records', async () => {
  const rig = clusterRig({ in: 2 })
  const peers = []
  const sink = defineSink('watching', (task) => ({ write() {}, committed: async () => peers.push(await task.peers()) }))
  await rig.write('in', [1], { partition: partitionFor('k', 2), timestamp: 1 })
  await rig.write('in', [1], { partition: partitionFor('k', 2), timestamp: 7_200_000 })
  await rig.deploy((app) =>
    app
      .stream('in')
      .groupBy(String)
      .count('n')
      .toStream()
      .window(rolling({ partitionDuration: '1h' }))
      .to(sink),
  )
  expect(peers.at(-1).map(({ watermark }) => watermark)).toEqual([7_200_000, 7_200_000])
})
