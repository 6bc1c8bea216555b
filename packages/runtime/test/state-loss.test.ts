import { planRebuild } from '@millrace/runtime'
import { defineSink, defineSource, topic } from 'millrace'
import { describe, expect, it } from 'vitest'
import { clusterRig } from './cluster-rig.ts'

const total = (grouped) =>
  grouped
    .reduce('total', (a, b) => a + b)
    .toStream()
    .keyBy((_, { key }) => String(key))
    .to(topic('out'))
const sum = (app) => total(app.stream('in').groupByKey())

async function deployed(build, topics = { in: 1 }) {
  const rig = clusterRig(topics)
  await rig.write('in', [1, 2], { key: '7' })
  await rig.deploy(build)
  return rig
}

/** A sink that keeps each partition's position beside its rows. */
function database() {
  const store = { rows: [], positions: new Map(), down: false }
  const writer = ({ partition }) => ({
    claim: () => store.positions.get(partition),
    write(batches, position) {
      store.rows.push(...batches.flatMap(({ records }) => records.map(({ value }) => value)))
      store.positions.set(partition, position)
      if (store.down) throw new Error('the answer was lost')
    },
  })
  const forget = async () => {
    store.positions.clear()
    if (store.down) throw new Error('the answer was lost')
  }
  return { store, sink: defineSink.owningOffsets('database', writer, { forget }) }
}

describe('a start is refused', () => {
  it('when a changelog has been deleted', async () => {
    const rig = await deployed(sum)
    await rig.log.deleteTopics(['app-total-changelog'])
    await expect(rig.launch(sum)).rejects.toThrow(/MR_TOPIC_RECREATED.*"app-total-changelog".*millrace rebuild/)
    await (await planRebuild(rig.planned(sum), rig.hostOf(), 'total')).apply()
    await rig.deploy(sum)
    expect(rig.values('out')).toEqual([1, 3, 1, 3])
  })

  it('after half a reset, until it has been run again', async () => {
    const { store, sink } = database()
    const build = (app) => app.stream('in').to(sink)
    const rig = await deployed(build)
    store.down = true
    await expect((await rig.planReset(build)).apply()).rejects.toThrow('the answer was lost')
    store.down = false
    await expect(rig.launch(build)).rejects.toThrow(/MR_RESET.*did not finish/)
    await (await rig.planReset(build, { sink: 'database', to: 'latest' })).apply()
    await expect(rig.launch(build)).rejects.toThrow(/MR_RESET.*did not finish/)
    await (await rig.planReset(build, { to: 'latest' })).apply()
    await rig.deploy(build)
    expect(store.rows).toEqual([1, 2])
  })
})

describe('a reset', () => {
  it('is refused if the app has run since it was shown', async () => {
    const rig = await deployed(sum)
    const reset = await rig.planReset(sum, { to: 'latest' })
    await rig.write('in', [3], { key: '7' })
    await rig.deploy(sum)
    await expect(reset.apply()).rejects.toThrow(/MR_RESET.*has run since/)
    await rig.deploy(sum)
    expect(rig.values('out')).toEqual([1, 3, 6])
  })

  it('to the latest does not read a source again, and any other does', async () => {
    const rows = [1, 2]
    const source = defineSource('rows', async function* ({ position = 0 }) {
      yield { records: rows.slice(position).map((value) => ({ value })), position: rows.length }
    })
    const build = (app) => app.stream(source).to(topic('out'))
    const rig = await deployed(build)
    await (await rig.planReset(build, { to: 'latest' })).apply()
    rows.push(3)
    await rig.deploy(build)
    expect(rig.values('out')).toEqual([1, 2, 3])
    await (await rig.planReset(build)).apply()
    await rig.deploy(build)
    expect(rig.values('out')).toEqual([1, 2, 3, 1, 2, 3])
  })

  it('of one partition leaves what the target stores for the others', async () => {
    const { store, sink } = database()
    const build = (app) => app.stream('in').to(sink)
    const rig = await deployed(build, { in: 2 })
    await rig.write('in', [3])
    store.down = true
    await expect(rig.deploy(build)).rejects.toThrow('the answer was lost')
    store.down = false
    await (await rig.planReset(build, { sink: 'database', partition: 1 })).apply()
    await rig.deploy(build)
    expect(store.rows).toEqual([1, 2, 3])
  })
})

describe('what was discarded starts afresh when it is put back', () => {
  const copy = (app) => app.stream('in').to(topic('copy'))

  it('state', async () => {
    const rig = await deployed(sum)
    await rig.deploy(copy, { discard: ['total'] })
    await rig.write('in', [10], { key: '7' })
    await rig.deploy(sum)
    expect(rig.values('out')).toEqual([1, 3, 10])
  })

  it('a sink', async () => {
    const values = []
    const sink = defineSink('list', () => ({
      write: ({ records }) => void values.push(...records.map((r) => r.value)),
    }))
    const build = (app) => app.stream('in').to(sink)
    const rig = await deployed(build)
    await rig.deploy(copy, { discard: ['list'] })
    await rig.deploy(build)
    expect(values).toEqual([1, 2, 1, 2])
  })
})
