import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { defineSource, json, type StreamRecord, topic } from 'millrace'
import { map } from 'rxjs'
import { describe, expect, it, vi } from 'vitest'
import { deferred } from '../src/base/waiting.ts'
import { clusterRig } from './cluster-rig.ts'

setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc')

async function isFreed(reference) {
  await new Promise((resolve) => setImmediate(resolve))
  collectGarbage()
  return reference.deref() === undefined
}

describe('a running pipeline', () => {
  it('lets go of a row that was read', async () => {
    const rig = clusterRig()
    await rig.write('in', [{ name: 'Ada' }])
    const pipeline = await rig.launch((app) => app.table('in'))
    await pipeline.idle()
    const row = await pipeline
      .store('table-in')
      .get('k')
      .then((value) => new WeakRef(value as object))
    expect(await isFreed(row)).toBe(true)
  })

  it('lets go of an observer that has left', async () => {
    let stream
    const pipeline = await clusterRig().launch((app) => {
      stream = app.stream('in')
      stream.to(topic('out'))
    })
    const watch = () => {
      const subscription = pipeline.observe(stream).subscribe()
      subscription.unsubscribe()
      return new WeakRef(subscription)
    }
    expect(await isFreed(watch())).toBe(true)
  })

  it('flushes though new partitions are found while it waits for a global table', async () => {
    const rig = clusterRig({ in: 1, rates: 1 })
    const loading = deferred()
    const loaded = deferred()
    const load = () => {
      loading.resolve()
      return loaded.promise
    }
    const build = (app) => {
      const rates = app.globalTable('rates', { value: { ...json(), load } })
      app
        .stream('in')
        .join('rated', rates, { combine: (_, rate) => rate })
        .to(topic('out'))
    }
    const pipeline = await rig.launch(build, { discoveryInterval: 20 })
    await pipeline.idle()
    await rig.write('rates', [5])
    await loading.promise
    const flushed = pipeline.flush()
    await new Promise((resolve) => setTimeout(resolve, 50))
    await rig.log.growTopic('in', 2)
    await vi.waitFor(() => expect(pipeline.status().tasks).toHaveLength(2), { timeout: 20_000 })
    loaded.resolve()
    await flushed
    expect(await pipeline.store('rates').get('k')).toBe(5)
  })

  it('flushes while a source never pauses', async () => {
    const endless = defineSource('endless', async function* ({ position = 0 }) {
      for (;;) yield { records: [{ key: 'k', value: 1 }], position: ++position, caughtUp: true }
    })
    const pipeline = await clusterRig().launch((app) => {
      const counts = app.stream(endless).groupByKey().count('counts')
      counts
        .toStream()
        .groupBy(() => 'all')
        .count('changes')
    })
    await pipeline.flush()
    expect(await pipeline.store('changes').get('all')).toBeGreaterThan(0)
    await pipeline.stop()
  })
})

it('pipe changes a value in place once, though a neighbour fails', async () => {
  const rig = clusterRig()
  await rig.write('in', [{ n: 1 }, { n: 2 }, { n: null }, { n: 4 }])
  const double = map((record: StreamRecord<{ n: number | null }>) => {
    if (record.value.n === null) throw new Error('no number')
    record.value.n *= 2
    return record
  })
  await rig.deploy((app) => app.stream<{ n: number | null }>('in', { onError: 'skip' }).pipe(double).to(topic('out')))
  expect(rig.values('out')).toEqual([{ n: 2 }, { n: 4 }, { n: 8 }])
})

it('a global table holds values that state could not', async () => {
  const rig = clusterRig({ in: 1, rates: 1 })
  await rig.write('rates', [1])
  const value = { ...json(), decodeRange: undefined, decode: () => new URL('https://example.com') }
  const build = (app) => {
    const rates = app.globalTable('rates', { value })
    app
      .stream('in')
      .join('rated', rates, { combine: (_, url) => url.host })
      .to(topic('out'))
  }
  await rig.write('in', [1])
  await rig.deploy(build)
  expect(rig.values('out')).toEqual(['example.com'])
})
