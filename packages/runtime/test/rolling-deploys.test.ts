import { start } from '@millrace/runtime'
import { rolling, topic } from 'millrace'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { deferred } from '../src/base/waiting.ts'
import { database, editRig } from './edit-rig.ts'

const KEYS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h']
const each = (value) => Object.fromEntries(KEYS.map((key) => [key, value]))
const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 })
const running = (pipeline) => pipeline.status().tasks.flatMap(({ id, phase }) => (phase === 'running' ? [id] : []))
const count = (app, name = 'n') => app.stream('in').groupByKey().count(name).toStream().to(topic(name))

describe('a rolling deploy', () => {
  const wider = (sink) => (app) => {
    count(app)
    app.stream('in', { from: 'earliest' }).groupByKey().count('m').toStream().to(topic('m'))
    app.stream('also').to(sink)
  }

  it('adds state, a source and a sink, while the old processes stay healthy and idle', async () => {
    const rig = editRig({ in: 4, also: 1 })
    const { sink, store } = database()
    const old = await Promise.all(['one', 'two'].map((instanceId) => rig.launch(count, { instanceId })))
    await rig.put('in', each(0))
    await old[0].idle()
    await rig.put('in', each(0))
    await rig.put('also', { a: 1 })
    const next = await rig.launch(wider(sink), { instanceId: 'three' })
    await rig.put('in', each(0))
    await next.flush()
    await until(() => {
      for (const pipeline of old)
        expect(pipeline.status()).toMatchObject({ phase: 'running', superseded: true, tasks: [] })
    })
    await Promise.all(old.map((pipeline) => pipeline.stop()))
    expect([rig.byKey('n'), rig.byKey('m'), store.rows]).toEqual([each([1, 2, 3]), each([1, 2, 3]), [1]])
  })

  it('leaves no moment with an empty group, which Kafka would make the new version wait for', async () => {
    const rig = editRig({ in: 2, also: 1 })
    const old = await rig.launch(count, { sessionTimeout: 60_000 })
    const wide = wider(database().sink)
    // A command deploys the new version, and no process of it has joined yet.
    await (await rig.planRebuild(wide, 'n')).apply()
    await until(() => expect(old.status().superseded).toBe(true))
    expect(await rig.log.groupMembers('app')).toEqual(['one'])
    await rig.launch(wide, { instanceId: 'two' })
    await until(async () => expect(await rig.log.groupMembers('app')).toEqual(['two']))
  })

  it('shuts out an old task of a rerouted sink, whose claim reaches the database late', async () => {
    const rig = editRig({ in: 1 })
    const { sink, store } = database('db', { window: rolling({ flushSize: 1 }) })
    const direct = (app) => app.stream('in').to(sink)
    await rig.put('in', { a: 1 })
    await rig.deploy(direct)
    await rig.put('in', { a: 2 })
    // The old process stands still in its claim, and hears nothing of the deploy.
    const { promise: deployed, resolve } = deferred()
    let isClaiming = false
    store.beforeClaim = () => {
      store.beforeClaim = undefined
      isClaiming = true
      return deployed
    }
    const host = rig.hostOf({ instanceId: 'old' })
    const fetch = host.log.fetch.bind(host.log)
    host.log.fetch = async (from, options) => {
      const fetched = await fetch(from, options)
      return isClaiming && from.topic !== 'in' ? new Promise(() => {}) : fetched
    }
    const old = start(rig.planned(direct), host)
    onTestFinished(() => old.abandon())
    const events = []
    old.events$.subscribe(({ type }) => events.push(type))
    await until(() => expect(isClaiming).toBe(true))
    const waiting = (app) => {
      app
        .stream('in')
        .mapAsync(async (n) => n)
        .to(sink)
      app.table('in')
    }
    await (await rig.planRebuild(waiting, 'table-in')).apply()
    resolve()
    await until(() => expect(events).toContain('retrying'))
    await old.abandon()
    await rig.deploy(waiting)
    expect(store.rows).toEqual([1, 2])
  })

  it('goes back only when told to discard the new state, and then wakes the old process', async () => {
    const rig = editRig({ in: 2, also: 1 })
    const old = await rig.launch(count)
    await rig.put('in', each(0))
    const next = await rig.launch(wider(database().sink), { instanceId: 'two' })
    await next.flush()
    await expect(rig.launch(count, { instanceId: 'three' })).rejects.toThrow(
      /MR_TOPOLOGY_CHANGED: "m" has state.*discard/,
    )
    expect(next.status().superseded).toBe(false)
    const back = await rig.launch(count, { instanceId: 'three', discard: ['m'] })
    await rig.put('in', each(0))
    await back.flush()
    await until(() => expect([old, next].map((pipeline) => pipeline.status().superseded)).toEqual([false, true]))
    expect([rig.byKey('n'), rig.byKey('m')]).toEqual([each([1, 2]), each([1])])
  })
})

describe('a task with state', () => {
  it('moves only once its new owner has caught up', async () => {
    const rig = editRig({ in: 2 })
    const first = await rig.launch(count)
    await rig.put('in', each(0))
    await first.idle()
    const { storage } = rig.hostOf()
    let arrive
    const slow = new Promise((resolve) => {
      arrive = resolve
    })
    const standby = (options) => slow.then(() => storage.standby(options))
    const second = await rig.launch(count, { instanceId: 'two', storage: { ...storage, standby } })
    await rig.put('in', each(0))
    await first.idle()
    expect([running(first).length, running(second), second.status().standbys.map(({ warm }) => warm)]).toEqual([
      2,
      [],
      [false],
    ])
    arrive()
    await until(() => expect([running(first).length, running(second).length]).toEqual([1, 1]))
    await rig.put('in', each(0))
    await second.idle()
    expect(rig.byKey('n')).toEqual(each([1, 2, 3]))
  })

  it('has a warm standby, which takes over with nothing to restore', async () => {
    const rig = editRig({ in: 2 })
    const [first, second] = await Promise.all(
      ['one', 'two'].map((instanceId) => rig.launch(count, { instanceId, standbyReplicas: 1 })),
    )
    await until(() => expect([running(first).length, running(second).length]).toEqual([1, 1]))
    await rig.put('in', each(0))
    await first.idle()
    await until(() => expect(second.status().standbys).toEqual([{ id: running(first)[0], warm: true }]))
    second.events.length = 0
    await first.abandon()
    await rig.put('in', each(0))
    await second.idle()
    expect(rig.byKey('n')).toEqual(each([1, 2]))
    expect(second.events.filter(({ type }) => type === 'restoring')).toEqual([])
  })

  it('waits for a process that restarts gracefully', async () => {
    const rig = editRig({ in: 2 })
    const own = { instanceId: 'two', storage: rig.hostOf().storage, sessionTimeout: 60_000 }
    const [first, second] = await Promise.all([rig.launch(count, { sessionTimeout: 60_000 }), rig.launch(count, own)])
    await until(() => expect([running(first).length, running(second).length]).toEqual([1, 1]))
    const [theirs] = running(second)
    await rig.put('in', each(0))
    await first.idle()
    first.events.length = 0
    await second.stop()
    await rig.put('in', each(0))
    const again = await rig.launch(count, own)
    await again.idle()
    expect([running(again), rig.byKey('n')]).toEqual([[theirs], each([1, 2])])
    expect(first.events.filter(({ task }) => task === theirs)).toEqual([])
  })
})
