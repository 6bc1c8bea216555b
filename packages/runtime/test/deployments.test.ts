import { deadLetter, defineSink, rolling, topic, topology, tumbling } from 'millrace'
import { testDriver } from 'millrace/testing'
import { describe, expect, it } from 'vitest'
import { clusterRig } from './cluster-rig.ts'

const copy = (app) => app.stream('in').to(topic('out'))
const totals = (stream, name = 'total') =>
  stream
    .groupByKey()
    .reduce(name, (a, b) => a + b)
    .toStream()
const sum = (app) => totals(app.stream('in')).to(topic('out'))

/** A sink that keeps its position beside its rows, as a database does. */
function table() {
  const store = { rows: [], position: undefined }
  const writer = () => ({
    claim: () => store.position,
    write(batches, position) {
      store.rows.push(...batches.flatMap(({ records }) => records.map(({ value }) => value)))
      store.position = position
    },
  })
  const forget = async () => {
    store.position = undefined
  }
  return { store, sink: (name = 'table') => defineSink.owningOffsets(name, writer, { description: 'a table', forget }) }
}

/** A two-phase sink whose second phase can be made to fail. */
function bucket() {
  const store = { objects: new Map(), broken: false }
  const writer = () => ({
    prepare: ({ firstOffset, records }) => [firstOffset, records.map(({ value }) => value)],
    commit([offset, values]) {
      if (store.broken) throw new Error('the upload has expired')
      store.objects.set(offset, values)
    },
  })
  const collisions = async ([from]) => [...store.objects.keys()].filter((offset) => offset >= from.offset).map(String)
  return { store, sink: defineSink.twoPhase('bucket', writer, { collisions }) }
}

async function deployed(build, topics) {
  const rig = clusterRig(topics)
  await rig.write('in', [1, 2])
  await rig.deploy(build)
  return rig
}

describe('a start is refused', () => {
  it('for a missing input, with the nearest name', async () => {
    await expect(clusterRig({ inn: 1 }).launch(copy)).rejects.toThrow(/MR_TOPIC_MISSING.*"in".*Did you mean "inn"/)
  })

  it('when records were deleted before they were read, until a reset', async () => {
    const rig = await deployed(copy)
    await rig.write('in', [3, 4])
    await rig.log.trim([{ topic: 'in', partition: 0, offset: 4 }])
    await expect(rig.launch(copy)).rejects.toThrow(/MR_POSITION_LOST in\[0\]@3: .*offsets 4 to 6.*millrace reset/)
    await (await rig.planReset(copy)).apply()
    await rig.deploy(copy)
    expect(rig.values('out')).toEqual([1, 2, 4])
  })

  it('for a topic that was deleted and created again', async () => {
    const rig = await deployed(copy)
    rig.cluster.deleteTopic('in')
    rig.cluster.createTopic({ name: 'in' })
    await rig.write('in', [5, 6, 7, 8])
    await expect(rig.launch(copy)).rejects.toThrow(/MR_TOPIC_RECREATED in\[0\]@3/)
    expect(rig.values('out')).toEqual([1, 2])
  })

  it("for a sink's position that belongs to another log", async () => {
    const { sink } = table()
    const build = (app) => app.stream('in').to(sink())
    await deployed(build)
    await expect(clusterRig({ in: 1 }, 'other').launch(build)).rejects.toThrow(/MR_OTHER_LOG.*reset --sink table/)
  })

  it.each([0, 5])('when another tool has moved the group to %i, until it is moved back', async (offset) => {
    const rig = await deployed(copy)
    await rig.write('in', [3, 4])
    rig.cluster.setGroupOffsets('app', [{ topic: 'in', partition: 0, offset }])
    await expect(rig.launch(copy)).rejects.toThrow(/MR_OFFSETS_MOVED in\[0\]@3: another tool/)
    rig.cluster.setGroupOffsets('app', [{ topic: 'in', partition: 0, offset: 3 }])
    await rig.deploy(copy)
    expect(rig.values('out')).toEqual([1, 2, 3, 4])
  })

  it('for a renamed store, unless the old one is discarded', async () => {
    const rig = await deployed(sum)
    const renamed = (app) => totals(app.stream('in'), 'sum').to(topic('out'))
    await expect(rig.launch(renamed)).rejects.toThrow(/MR_TOPOLOGY_CHANGED: "total" has state.*discard/)
    await rig.write('in', [4])
    await rig.deploy(renamed, { discard: ['total'] })
    expect([rig.values('out'), rig.cluster.topics.has('app-total-changelog')]).toEqual([[1, 3, 4], false])
  })

  it('for a window of another size under the same name', async () => {
    const counted = (size) => (app) => app.stream('in').groupByKey().window(tumbling(size)).count('n').to(topic('out'))
    await expect((await deployed(counted('1m'))).launch(counted('5m'))).rejects.toThrow(
      /"n" holds state of the kind "count tumbling 60000"/,
    )
  })

  it('for a renamed sink, also when it is put back', async () => {
    const { sink, store } = table()
    const renamed = (app) => app.stream('in').to(sink('rows'))
    const rig = await deployed((app) => app.stream('in').to(sink()))
    await expect(rig.launch(renamed)).rejects.toThrow(/renamed to "rows".*name: 'table'/)
    await rig.deploy(copy)
    await rig.deploy((app) => app.stream('in').to(topic('other')))
    await expect(rig.launch(renamed)).rejects.toThrow('renamed to "rows"')
    await rig.write('in', [3])
    await rig.deploy((app) => app.stream('in').to(sink()))
    expect(store.rows).toEqual([1, 2, 3])
  })

  it('for an internal topic that would be left with unread records', async () => {
    const rig = clusterRig()
    const calls = (app) => app.stream('in').mapAsync(async (n) => n)
    const windowed = (app) =>
      calls(app)
        .window(rolling({ flushSize: 10 }))
        .to(topic('out'))
    const direct = (app) => calls(app).to(topic('out'))
    await rig.write('in', [1, 2])
    const pipeline = await rig.launch(windowed)
    await pipeline.idle()
    await pipeline.abandon()
    await expect(rig.launch(direct)).rejects.toThrow(/"app-topic-out-feed".*has not read.*--until-idle/)
    await rig.deploy(windowed)
    await rig.write('in', [3])
    await rig.deploy(direct)
    expect(rig.values('out')).toEqual([1, 2, 3])
  })

  it('for a sink that is removed while its output is pending', async () => {
    const { sink, store } = bucket()
    const rig = clusterRig()
    await rig.write('in', [1])
    store.broken = true
    await expect(rig.deploy((app) => app.stream('in').to(sink))).rejects.toThrow(/MR_SINK in\[0\]@0: .*expired/)
    await expect(rig.launch(copy)).rejects.toThrow(/"bucket" has committed output that is not visible yet/)
  })

  it("for a takeover of another tool's group by more than one direct sink", async () => {
    const app = topology('app', { takeOverGroup: 'connect-archive' })
    sum(app)
    await expect(testDriver(app)).rejects.toThrow(/MR_TOPOLOGY: .*"connect-archive" must have one sink/)
  })

  it('for a checkpoint of a newer format', async () => {
    const rig = await deployed(copy)
    await rig.write('app-checkpoints', [{ version: 3 }], { key: 'stage/in/0' })
    await expect(rig.launch(copy)).rejects.toThrow(/MR_FORMAT_VERSION.*has format 3.*Upgrade/)
  })
})

describe('an edit just works', () => {
  it.each([
    [
      'operators ahead of the state',
      (app) =>
        totals(
          app
            .stream('in')
            .filter((n) => n > 0)
            .map((n) => n),
        ).to(topic('out')),
    ],
    ['a call that waits', (app) => totals(app.stream('in').mapAsync(async (n) => n)).to(topic('out'))],
    ['a repartition ahead of the state', (app) => totals(app.stream('in').keyBy(() => 'k')).to(topic('out'))],
    [
      'a second input, which renames the stage',
      (app) => totals(app.stream('in').merge(app.stream('also'))).to(topic('out')),
    ],
    [
      'a rolling window before the topic',
      (app) =>
        totals(app.stream('in'))
          .window(rolling({ flushSize: 5 }))
          .to(topic('out')),
    ],
  ])('with %s, and back', async (_, edited) => {
    const rig = await deployed(sum, { in: 1, also: 1 })
    await rig.write('in', [4])
    await rig.deploy(edited)
    await rig.write('in', [8])
    await rig.deploy(sum)
    expect(rig.values('out')).toEqual([1, 3, 7, 15])
  })

  it('with a sink added, removed and put back', async () => {
    const { sink, store } = table()
    const both = (app) => {
      const stream = app.stream('in')
      stream.to(topic('out'))
      stream.to(sink())
    }
    const rig = await deployed(copy)
    for (const [value, build] of [
      [3, both],
      [4, copy],
      [5, both],
    ]) {
      await rig.write('in', [value])
      await rig.deploy(build)
    }
    expect([rig.values('out'), store.rows]).toEqual([
      [1, 2, 3, 4, 5],
      [1, 2, 3, 4, 5],
    ])
  })

  it("with partitions added, which are read whole even from 'latest'", async () => {
    const latest = (app) => app.stream('in', { from: 'latest' }).to(topic('out'))
    const rig = await deployed(latest)
    const pipeline = await rig.launch(latest)
    rig.cluster.growTopic('in', 2)
    await rig.write('in', [3])
    await rig.write('in', [4], { partition: 1 })
    await pipeline.idle()
    expect(rig.values('out').sort()).toEqual([3, 4])
  })

  it('with more partitions ahead of a repartition', async () => {
    const regrouped = (app) => totals(app.stream('in').keyBy(() => 'k')).to(topic('out'))
    const rig = await deployed(regrouped)
    rig.cluster.growTopic('in', 3)
    await rig.write('in', [4], { partition: 2 })
    await rig.deploy(regrouped)
    expect(rig.values('out')).toEqual([1, 3, 7])
  })

  it("from another consumer's group offsets, when there is no checkpoint", async () => {
    const rig = clusterRig()
    await rig.write('in', [1, 2, 3])
    rig.cluster.setGroupOffsets('app', [{ topic: 'in', partition: 0, offset: 2 }])
    await rig.deploy(copy)
    expect(rig.values('out')).toEqual([3])
  })
})

describe('a reset', () => {
  it('says what it forgets, and then state is built again from the start', async () => {
    const rig = await deployed(sum)
    const reset = await rig.planReset(sum)
    expect(reset.forgets).toEqual(['the positions of the stage "in"', 'the state in "app-total-changelog"'])
    await reset.apply()
    await rig.deploy(sum)
    expect(rig.values('out')).toEqual([1, 3, 1, 3])
  })

  it('moves one sink to a time, and forgets the position in its target', async () => {
    const { sink, store } = table()
    const build = (app) => app.stream('in').to(sink())
    const rig = await deployed(build)
    await rig.write('in', [3], { timestamp: 50 })
    await rig.deploy(build)
    await (await rig.planReset(build, { sink: 'table', to: { time: 10 } })).apply()
    await rig.deploy(build)
    expect(store.rows).toEqual([1, 2, 3, 3])
  })

  it('is refused while the app runs, and into objects that exist', async () => {
    const { sink } = bucket()
    const build = (app) => app.stream('in').to(sink)
    const rig = await deployed(build)
    await expect(rig.planReset(build)).rejects.toThrow(/MR_RESET: the sink "bucket" has already written/)
    await rig.launch(build)
    await expect(rig.planReset(build, { to: 'latest' })).rejects.toThrow('MR_APP_RUNNING')
  })

  it('names a window that can no longer be finished, and writes it again', async () => {
    const { sink, store } = bucket()
    const build = (app) => app.stream('in').to(sink)
    const rig = await deployed(build)
    await rig.write('in', [3, 4])
    store.broken = true
    await expect(rig.deploy(build)).rejects.toThrow('expired')
    const reset = await rig.planReset(build, { sink: 'bucket', partition: 0, to: { offset: 3 } })
    expect(reset.forgets.at(-1)).toMatch(/the window of "bucket" from in\[0\]@3 to 5, which cannot be finished/)
    await reset.apply()
    store.broken = false
    await rig.deploy(build)
    expect([...store.objects.values()]).toEqual([
      [1, 2],
      [3, 4],
    ])
  })
})

it('warns of a topic that a pattern leaves out for its name, and reads none of its own', async () => {
  const rig = clusterRig({ 'app-orders': 1, 'app-product-feed': 1, 'app-dead-replayed': 1 })
  for (const name of rig.cluster.topics.keys()) await rig.write(name, [name])
  const build = (app) =>
    app
      .stream(/^app-/, { onError: deadLetter('app-dead') })
      .groupBy((name) => name)
      .count('n')
      .toStream()
      .map((_, { key }) => key)
      .to(topic('out'))
  await rig.deploy(build)

  const { events } = await rig.deploy(build)

  expect(rig.values('out')).toEqual(['app-orders'])
  expect(events.filter(({ code }) => code === 'MR_TOPOLOGY').map(({ message }) => message)).toEqual([
    expect.stringContaining('A pattern matches "app-product-feed", which is not read'),
  ])
})
