import { deadLetter, defineSink, defineSource, fromObservable, json, rolling, topic, topology } from 'millrace'
import { testDriver } from 'millrace/testing'
import {
  bufferCount,
  catchError,
  concatMap,
  debounceTime,
  delay,
  distinct,
  distinctUntilKeyChanged,
  EMPTY,
  groupBy,
  last,
  map,
  mergeAll,
  mergeMap,
  of,
  pairwise,
  pipe,
  reduce,
  retry,
  Subject,
  scan,
  take,
  throttleTime,
  timer,
  toArray,
} from 'rxjs'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'

async function drive(build, options) {
  const app = topology('app')
  build(app)
  const driver = await testDriver(app, options)
  onTestFinished(() => driver.close())
  return driver
}
const records = (...values) => values.map((value, index) => ({ key: `k${index % 2}`, value, timestamp: index }))
const values = async (driver, name = 'out') => (await driver.read(name)).map(({ value }) => value)
const headersOf = ({ headers }) => Object.fromEntries(headers.map(([name, bytes]) => [name, String(bytes)]))

describe('per-record operators', () => {
  it('map, filter, flatMap and keyBy keep order, time and headers', async () => {
    const driver = await drive((app) =>
      app
        .stream('in')
        .filter((n) => n !== 2)
        .flatMap((n) => [n, n * 10])
        .map((n) => n + 1)
        .keyBy((n) => `n${n}`)
        .to(topic('out')),
    )
    await driver.send('in', [{ value: 1, timestamp: 5, headers: [['h', 'x']] }, ...records(2, 3)])
    const headers = [['h', Buffer.from('x')]]
    expect(await driver.read('out')).toEqual([
      { key: 'n2', value: 2, timestamp: 5, headers },
      { key: 'n11', value: 11, timestamp: 5, headers },
      { key: 'n4', value: 4, timestamp: 1 },
      { key: 'n31', value: 31, timestamp: 1 },
    ])
  })

  it.each(['merge', 'two sinks'])('branches that meet again by %s keep the order of the input', async (way) => {
    const driver = await drive((app) => {
      const { even, rest } = app.stream('in').branch({ even: (n) => n % 2 === 0 })
      const negated = rest.map((n) => -n)
      if (way === 'merge') return even.merge(negated).to(topic('out'))
      even.to(topic('out'))
      negated.to(topic('out'))
    })
    await driver.send('in', records(1, 2, 3, 4, 6, 7))
    expect(await values(driver)).toEqual([-1, 2, -3, 4, 6, -7])
  })

  it('takes several topics in timestamp order', async () => {
    const driver = await drive((app) => app.stream(['in-a', 'in-b']).to(topic('out')))
    const at = (...times) => times.map((timestamp) => ({ value: timestamp, timestamp }))
    await driver.write({ 'in-a': at(1, 4, 5), 'in-b': at(2, 3, 6) })
    await driver.idle()
    expect(await values(driver)).toEqual([1, 2, 3, 4, 5, 6])
  })

  it('gives a new topic that matches a pattern its own task', async () => {
    const driver = await drive((app) => app.stream(/^in-/).to(topic('out')), { partitions: { 'in-a': 1 } })
    await driver.send('in-a', records(1))
    await driver.send('in-b', records(2))
    expect(await values(driver)).toEqual([1, 2])
    expect(driver.status().tasks.map(({ inputs }) => inputs.map(({ topic }) => topic))).toEqual([['in-a'], ['in-b']])
  })

  it('reads what it writes itself', async () => {
    const driver = await drive((app) => {
      app
        .stream('middle')
        .map((n) => n * 2)
        .to(topic('out'))
      app
        .stream('in')
        .map((n) => n + 1)
        .to(topic('middle'))
    })
    await driver.send('in', records(1, 2))
    expect(await values(driver)).toEqual([4, 6])
  })

  it('refuses a promise from a callback that must not wait', async () => {
    const driver = await drive((app) =>
      app
        .stream('in')
        .filter(async () => false)
        .to(topic('out')),
    )
    await expect(driver.send('in', records(1))).rejects.toThrow(/MR_CALLBACK in\[0\]@0: filter got a promise.*mapAsync/)
  })
})

describe('onError', () => {
  const Order = z.object({ amount: z.number() })
  const input = [
    { value: { amount: 1 } },
    { key: 'k', value: Buffer.from('{oops'), headers: [['h', 'x']] },
    { value: { amount: '12,50' } },
    { value: { amount: 13 } },
    { value: null },
    { value: { amount: 2 } },
  ]
  const build = (onError, sinks) => (app) => {
    const amounts = app.stream('in', { value: json(Order), onError }).map(({ amount }) => {
      if (amount === 13) throw new Error('unlucky')
      return amount
    })
    sinks(amounts).to(topic('out'))
  }
  const stages = [
    ['a processing stage', (stream) => stream],
    ['a sink stage', (stream) => stream.window(rolling({ flushSize: 1 }))],
  ]

  it.each(stages)('stops %s at the record, and commits nothing past it', async (_, sinks) => {
    const driver = await drive(build(undefined, sinks))
    await driver.send('in', input.slice(0, 1))
    await expect(driver.send('in', input.slice(1))).rejects.toThrow(
      /^MR_DECODE in\[0\]@2: value is not JSON.*set onError/,
    )
    expect(await values(driver)).toEqual([1])
  })

  it.each(stages)('dead-letters once in %s, with bytes, headers, origin and error', async (_, sinks) => {
    const driver = await drive(build(deadLetter('dead'), sinks))
    await driver.send('in', input)
    await driver.crash()
    expect(await values(driver)).toEqual([1, 2])
    const letters = await driver.read('dead')
    expect(letters.map(({ key, value }) => [key, value])).toEqual([
      ['k', '{oops'],
      [null, { amount: '12,50' }],
      [null, { amount: 13 }],
    ])
    expect(headersOf(letters[0])).toMatchObject({
      h: 'x',
      'millrace.error.code': 'MR_DECODE',
      'millrace.origin.offset': '1',
    })
    expect(headersOf(letters[2])).toMatchObject({
      'millrace.error.message': 'map threw: unlucky',
      'millrace.origin.topic': 'in',
    })
  })

  it.each(stages)('counts what %s skips', async (_, sinks) => {
    const driver = await drive(build('skip', sinks))
    await driver.send('in', input)
    expect(driver.status().stages).toMatchObject([{ read: 6, written: 2, counters: { skipped: 3, tombstones: 1 } }])
  })

  it('dead-letters an undecodable record once, however many sinks read its topic', async () => {
    const driver = await drive((app) => {
      const stream = app.stream('in', { onError: deadLetter('dead') })
      for (const name of ['a', 'b']) stream.window(rolling({ flushSize: 1 })).to(topic(name))
    })
    await driver.send('in', records(1, Buffer.from('{'), 2))
    expect([await values(driver, 'a'), await values(driver, 'b'), await values(driver, 'dead')]).toEqual([
      [1, 2],
      [1, 2],
      ['{'],
    ])
  })

  it("sends a record that is too large for its topic to the sink's onError", async () => {
    const sink = topic('out', { config: { 'max.message.bytes': 1000 }, onError: deadLetter('dead') })
    const driver = await drive((app) =>
      app
        .stream('in')
        .map((n) => 'x'.repeat(n))
        .to(sink),
    )
    await driver.send('in', records(1, 2000, 2))
    expect([await values(driver), await values(driver, 'dead')]).toEqual([['x', 'xx'], [2000]])
  })
})

describe('mapAsync', () => {
  it('keeps the order of the input, runs keys side by side and each key in turn', async () => {
    const running = []
    const overlaps = new Set()
    const driver = await drive((app) =>
      app
        .stream('in')
        .mapAsync(async (n, { key }) => {
          running.push(key)
          overlaps.add(running.toSorted().join())
          await new Promise((resolve) => setTimeout(resolve, n))
          running.splice(running.indexOf(key), 1)
          return n
        })
        .to(topic('out')),
    )
    await driver.send('in', records(20, 1, 2, 3))
    expect(await values(driver)).toEqual([20, 1, 2, 3])
    expect([...overlaps].sort()).toEqual(['k0', 'k0,k1'])
  })

  it('retries, aborts a call at its timeout, and then follows onError', async () => {
    const aborted = []
    const call = (n, { attempt, signal }) => {
      if (n === 1 && attempt === 1) throw new Error('once')
      if (n === 2) return new Promise(() => signal.addEventListener('abort', () => aborted.push(attempt)))
      return `${n} at ${attempt}`
    }
    const options = { retries: 1, timeout: 20, onError: deadLetter('dead') }
    const driver = await drive((app) => app.stream('in').mapAsync(call, options).to(topic('out')))
    await driver.send('in', records(1, 2, 3))
    expect([await values(driver), aborted]).toEqual([
      ['1 at 2', '3 at 1'],
      [1, 2],
    ])
    expect((await driver.read('dead')).map((letter) => headersOf(letter)['millrace.error.code'])).toEqual([
      'MR_TIMEOUT',
    ])
  })
})

describe('pipe', () => {
  const piped = (operators, onError) =>
    drive((app) =>
      app
        .stream('in', { onError })
        .pipe(...operators)
        .to(topic('out')),
    )
  const failOn = (bad) => mergeMap(async (record) => (record.value === bad ? Promise.reject(new Error('bad')) : record))

  it('commits only after delayed records have come out', async () => {
    const driver = await piped([mergeMap((record) => timer(record.value).pipe(map(() => record))), delay(1)])
    await driver.send('in', records(40, 1))
    await driver.crash()
    expect(await values(driver)).toEqual([1, 40])
  })

  it('names the record behind an error that came later, or skips only that one', async () => {
    await expect((await piped([failOn(4)])).send('in', records(1, 2, 3, 4, 5))).rejects.toThrow(
      'MR_CALLBACK in[0]@3: pipe threw: bad',
    )
    const driver = await piped([failOn(4)], 'skip')
    await driver.send('in', records(1, 2, 3, 4, 5))
    expect(await values(driver)).toEqual([1, 2, 3, 5])
  })

  const same = (record) => record
  const latest = (_, record) => record

  it.each([
    ['toArray', [toArray(), mergeAll()]],
    ['bufferCount', [bufferCount(2), mergeAll()]],
    ['scan over one record', [concatMap((record) => of(record, record).pipe(scan(latest), last()))]],
    [
      'groups',
      [
        groupBy(({ value }) => value),
        mergeMap((group) => group.pipe(map((record) => ({ ...record, value: group.key })))),
      ],
    ],
  ])('takes %s', async (_, operators) => {
    const driver = await piped(operators)
    await driver.send('in', records(1, 2, 3))
    expect(await values(driver)).toEqual([1, 2, 3])
  })

  it.each([
    ['take', [take(1)], 'ended before its input'],
    ['take after a delay', [delay(1), take(1)], 'ended before its input'],
    ['catchError around the batch', [failOn(1), catchError(() => EMPTY)], 'ended before its input'],
    ['retry', [failOn(1), retry(2)], 'subscribed to its input again'],
    ['scan', [scan(latest)], "RxJS's scan, reduce, count, min or max in pipe would forget"],
    ['scan among others', [pipe(map(same), scan(latest), delay(1)), toArray(), mergeAll()], 'own scan(name'],
    ['scan in a group', [groupBy(({ key }) => key), mergeMap((group) => group.pipe(scan(latest)))], 'own scan(name'],
    ['reduce', [reduce(latest)], 'use toArray'],
    ['distinct', [distinct(({ value }) => value)], 'own distinct(name)'],
    ['distinctUntilKeyChanged', [distinctUntilKeyChanged('value')], 'own distinct(name)'],
    ['pairwise', [pairwise(), map(([, record]) => record)], 'pairwise(name)'],
    ['debounceTime', [debounceTime(1)], 'debounceTime(name'],
    ['throttleTime', [throttleTime(1)], 'throttle(name'],
    ['last', [last()], 'defineOperator'],
    ['a new key', [map((record) => ({ ...record, key: 'other' }))], 'Use keyBy'],
    ['a bare value', [mergeMap(({ value }) => of(value))], 'Emit { ...record, value }'],
  ])('refuses %s, even under skip', async (_, operators, advice) => {
    const driver = await piped(operators, 'skip')
    await expect(driver.send('in', records(1, 2))).rejects.toThrow(advice)
    expect(await values(driver)).toEqual([])
  })
})

describe('rolling windows', () => {
  async function rolled(options, before = (stream) => stream) {
    const batches = []
    const sink = defineSink('list', () => ({
      write: (batch) => batches.push([batch.trigger, ...batch.records.map(({ value }) => value)]),
    }))
    const driver = await drive((app) => before(app.stream('in')).window(rolling(options)).to(sink), {
      now: '2026-01-01T00:00:00Z',
    })
    return { driver, batches }
  }

  it('rolls by count, then by the clock, and writes no empty window', async () => {
    const { driver, batches } = await rolled({ flushSize: 2, rotateSchedule: '5s' })
    await driver.send('in', records(1, 2, 3))
    await driver.advance(4999)
    expect(batches).toEqual([['flushSize', 1, 2]])
    await driver.advance('1h')
    expect(batches).toEqual([
      ['flushSize', 1, 2],
      ['rotateSchedule', 3],
    ])
  })

  it('never parts the records made of one input', async () => {
    const { driver, batches } = await rolled({ flushSize: 2 }, (stream) => stream.flatMap((n) => [n, n, n]))
    await driver.send('in', records(1, 2))
    expect(batches).toEqual([
      ['flushSize', 1, 1, 1],
      ['flushSize', 2, 2, 2],
    ])
  })

  it.each([
    ['its source', (stream) => stream],
    ['an internal topic', (stream) => stream.mapAsync(async (n) => n)],
  ])('reading %s, fills the window again after a crash, and writes it at a flush or a stop', async (_, before) => {
    const { driver, batches } = await rolled({ flushSize: 100 }, before)
    await driver.send('in', records(1, 2n ** 60n))
    await driver.crash()
    await driver.flush()
    await driver.send('in', records(3))
    await driver.close()
    expect(batches).toEqual([
      ['flush', 1, 2n ** 60n],
      ['stop', 3],
    ])
  })
})

describe('sources', () => {
  it('goes on from its committed position, and polls for a flush', async () => {
    const rows = ['a', 'b']
    const source = defineSource('rows', async function* ({ position = 0n, sleep }) {
      for (let next = position; ; await sleep('1h')) {
        const fresh = rows.slice(Number(next))
        next += BigInt(fresh.length)
        yield { records: fresh.map((value) => ({ value })), position: next, caughtUp: true }
      }
    })
    const driver = await drive((app) =>
      app
        .stream(source)
        .window(rolling({ flushSize: 3 }))
        .to(topic('out')),
    )
    expect(await values(driver)).toEqual([])
    rows.push('c')
    await driver.crash()
    expect(await values(driver)).toEqual(['a', 'b', 'c'])
    rows.push('d')
    await driver.flush()
    expect(await values(driver)).toEqual(['a', 'b', 'c', 'd'])
  })

  it('hands over all that an Observable gave before a stop', async () => {
    const subject = new Subject()
    const driver = await drive((app) => app.stream(fromObservable('ticks', subject)).to(topic('out')))
    subject.next(1)
    await driver.idle()
    subject.next(2)
    subject.next(3)
    await driver.close()
    expect(await values(driver)).toEqual([1, 2, 3])
  })
})
