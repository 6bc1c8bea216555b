import { concatMap, firstValueFrom, map, mergeMap, of, range, Subject, take, toArray } from 'rxjs'
import { TestScheduler } from 'rxjs/testing'
import { expect, it } from 'vitest'
import { rolling } from './rolling.ts'
import { windowRolling } from './window-rolling.ts'

const marbles = (body) => new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(body)

const summary = (bucket) =>
  bucket.pipe(
    toArray(),
    map((values) => `${values.join('')} ${bucket.trigger}`),
  )

it('opens a window with its first value and completes it at the count', () => {
  marbles(({ cold, expectObservable }) => {
    const windows = { x: cold('a-(b|)'), y: cold('c-|') }
    expectObservable(cold('-a-b---c-|').pipe(windowRolling({ flushSize: 2 }))).toBe('-x-----y-|', windows)
  })
})

it.each([
  [{ rotateInterval: 4 }, '-a-b-------c------|', '-----x---------y--|', ['ab rotateInterval', 'c rotateInterval']],
  [{ rotateSchedule: 5 }, '--ab--------c-----|', '-----x---------y--|', ['ab rotateSchedule', 'c rotateSchedule']],
  [{ rotateSchedule: 5 }, 'a----b-|', '-----x-(y|)', ['a rotateSchedule', 'b stop']],
  [{ rotateSchedule: '* * * * *' }, 'a 99s |', '60s x 39s |', ['a rotateSchedule']],
  [{ flushBytes: 2, rotateInterval: 5 }, 'ab-c------|', '-x------y-|', ['ab flushBytes', 'c rotateInterval']],
  [{ triggers: [{ name: 'vowel', before: (value) => value === 'e' }] }, 'abe|', '--x(y|)', ['ab vowel', 'e stop']],
  [rolling.fromConnect({ 'flush.size': 2 }), 'abc|', '-x-(y|)', ['ab flushSize', 'c stop']],
])('rolls %j on %s, and emits no empty window', (options, input, output, [x, y]) => {
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold(input).pipe(windowRolling(options), mergeMap(summary))).toBe(output, { x, y })
  })
})

it('waits longer than a timer can, on the scheduler that it is given', () => {
  const scheduler = new TestScheduler(() => {})
  scheduler.maxFrames = Infinity
  const rolledAt = []
  scheduler
    .createColdObservable('a')
    .pipe(windowRolling({ rotateInterval: '60d' }, scheduler), mergeMap(toArray()))
    .subscribe(() => rolledAt.push(scheduler.now()))
  scheduler.flush()
  expect(rolledAt).toEqual([60 * 86_400_000])
})

it('keeps every bucket of a window whole, also for a late subscriber', async () => {
  const buckets = of(1, 11, 2, 12, 15, 3).pipe(
    windowRolling({ partitionDuration: 10_000, grace: 5000, timestamp: (seconds) => seconds * 1000 }),
    concatMap((bucket) =>
      bucket.pipe(
        toArray(),
        map((values) => [bucket.bucket.start, values, bucket.trigger]),
      ),
    ),
  )
  expect(await firstValueFrom(buckets.pipe(toArray()))).toEqual([
    [0, [1, 2], 'partitionDuration'],
    [10_000, [11, 12], 'partitionDuration'],
    [10_000, [15], 'stop'],
    [0, [3], 'stop'],
  ])
})

it('keeps the order of values that a subscriber feeds back into the source', () => {
  const source = new Subject()
  const windows = []
  source.pipe(windowRolling({ flushSize: 2 })).subscribe((bucket) => {
    summary(bucket).subscribe((text) => windows.push(text))
    if (windows.length === 0) source.next('b')
  })
  source.next('a')
  source.next('c')
  source.complete()
  expect(windows).toEqual(['ab flushSize', 'c stop'])
})

it('passes on an error of the source or of a trigger', () => {
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold('a-#').pipe(windowRolling({}))).toBe('x-#', { x: cold('a-#') })
    const after = () => {
      throw 'error'
    }
    expectObservable(
      cold('-a-|').pipe(windowRolling({ triggers: [{ name: 'bad', after }] }), mergeMap(toArray())),
    ).toBe('-#')
  })
})

it('lets go of the source when its subscriber leaves', async () => {
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const source = cold('a-b-c')
    expectObservable(source.pipe(windowRolling({ rotateInterval: 9 }), mergeMap(summary)), '^--!').toBe('')
    expectSubscriptions(source.subscriptions).toBe('^--!')
  })
  const endless = range(0, Infinity).pipe(windowRolling({ flushSize: 2 }), mergeMap(toArray()), take(2), toArray())
  expect(await firstValueFrom(endless)).toEqual([
    [0, 1],
    [2, 3],
  ])
})
