import { crc32c } from '@node-rs/crc32'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { COMPRESSIONS } from '../src/options.ts'
import { sequenceAfter } from '../src/producer.ts'
import { readInt64, writeInt64 } from '../src/protocol/wire.ts'
import { Batch } from '../src/records/batch.ts'
import { loadCodec } from '../src/records/compression.ts'
import { At } from '../src/records/layout.ts'
import { readBatches } from '../src/records/read-batches.ts'

const SEEDED = { seed: 20_261_225, numRuns: 300 }
const LIMITS = { maxDecompressedBytes: 1 << 20 }
const FROM = { topic: 'orders', partition: 2, offset: 0 }
const STAMP = { producerId: 7, epoch: 0, sequence: 0 }

const buffer = fc.uint8Array({ maxLength: 200, size: 'max' }).map((bytes) => Buffer.from(bytes))
const payload = fc.option(fc.oneof(buffer, fc.string({ maxLength: 90, size: 'max' }), fc.string({ unit: 'binary' })))
const time = fc.oneof(fc.integer(), fc.integer({ min: -(2 ** 49), max: 2 ** 49 }))
const headers = fc.array(fc.tuple(fc.string({ unit: 'binary' }), fc.option(buffer)), { maxLength: 3 })
const rows = fc.array(fc.tuple(payload, payload, time, headers), { minLength: 1, maxLength: 12 })

async function sealed(list, compression = 'none', baseOffset = 0) {
  const batch = new Batch(Infinity)
  for (const row of list) batch.add(...row)
  const number = COMPRESSIONS.indexOf(compression)
  const codec = await loadCodec(number)
  const bytes = Buffer.from(batch.seal(STAMP, codec && { number, codec }))
  writeInt64(bytes, baseOffset, At.baseOffset)
  return bytes
}
const resign = (bytes) => {
  bytes.writeUInt32BE(crc32c(bytes.subarray(At.attributes)), At.crc)
  return bytes
}
const hex = (bytes) => (bytes === null ? null : Buffer.from(bytes).toString('hex'))
const shown = ([key, value, timestamp, pairs]) => [
  hex(key),
  hex(value),
  timestamp,
  pairs.map(([name, bytes]) => [name, hex(bytes)]),
]
const rowsOf = ({ records }) =>
  records.map((record) => shown([record.key, record.value, record.timestamp, record.headers]))
async function read(bytes, limits = LIMITS, from = FROM) {
  const batches = await readBatches(bytes, from, [], limits)
  return { records: batches.read(Infinity), next: batches.next }
}
const text = (value) => [null, value, 1, []]

it('repeats frozen headers among others, while the batch grows', async () => {
  const [one, other] = ['1', '22'].map((text) => Object.freeze([['n', Buffer.from(text)]]))
  const list = [one, one, [], one, other, other, one].map((pairs) => ['k', 'v'.repeat(400), 1, pairs])
  expect(rowsOf(await read(await sealed(list)))).toEqual(list.map(shown))
})

describe.each(COMPRESSIONS)('a batch with compression %s', (compression) => {
  const padded = rows.map((list) => [...list, text('compressible '.repeat(400))])
  const damage = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 255 })), { minLength: 1, maxLength: 3 })
  function spoil(bytes, from, changes) {
    for (const [place, mask] of changes) bytes[from + (place % (bytes.length - from))] ^= mask
    return bytes
  }

  it('gives back what was added', () =>
    fc.assert(
      fc.asyncProperty(padded, async (list) => {
        const bytes = await sealed(list, compression)
        expect(bytes.readInt16BE(At.attributes) & 7).toBe(COMPRESSIONS.indexOf(compression))
        expect(rowsOf(await read(bytes))).toEqual(list.map(shown))
      }),
      { ...SEEDED, numRuns: 100 },
    ))

  it('is refused when a byte under its checksum changes', () =>
    fc.assert(
      fc.asyncProperty(padded, damage, async (list, [change]) => {
        const bytes = spoil(await sealed(list, compression), At.crc, [change])
        await expect(read(bytes)).rejects.toThrow('MR_KAFKA_CORRUPT orders[2]@0: A batch is damaged')
      }),
      { ...SEEDED, numRuns: 100 },
    ))

  it('gives a clear error or well-formed records when damage comes with a right checksum', () =>
    fc.assert(
      fc.asyncProperty(padded, damage, fc.boolean(), async (list, changes, inHeader) => {
        const bytes = await sealed(list, compression)
        spoil(inHeader ? bytes.subarray(0, At.records + 12) : bytes, 0, changes)
        const result = await read(resign(bytes)).catch((error) => error)
        if (result instanceof Error) return void expect(result.code).toMatch(/^MR_KAFKA_(CORRUPT|BATCH_SIZE|VERSION)$/)
        for (const [index, record] of result.records.entries()) {
          expect(record.offset).toBeGreaterThan(result.records[index - 1]?.offset ?? -1)
          expect(record.offset).toBeLessThan(result.next)
          expect(Math.max(record.keyEnd, record.valueEnd)).toBeLessThanOrEqual(record.bytes.length)
        }
      }),
      SEEDED,
    ))
})

it.each(COMPRESSIONS.slice(1))(
  'refuses %s that would expand past the limit, and reads it just under',
  async (compression) => {
    const bytes = await sealed([text(Buffer.alloc(8 << 20))], compression)
    await expect(read(bytes)).rejects.toThrow(/MR_KAFKA_BATCH_SIZE.*maxDecompressedBytes/)
    expect((await read(bytes, { ...LIMITS, maxDecompressedBytes: (8 << 20) + 100 })).next).toBe(1)
  },
)

it('hands out the same records from any offset and in slices of any size, which keep little else alive', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(rows, fc.constantFrom(...COMPRESSIONS), fc.nat(1)), { minLength: 1, maxLength: 4 }),
      fc.nat(),
      fc.nat(900),
      async (parts, start, maxBytes) => {
        const all = []
        const bytes = []
        let epoch = 0
        for (const [list, compression, elected] of parts) {
          const padded = [...list, text('large '.repeat(8000))]
          const batch = await sealed(padded, compression, all.length)
          epoch += elected
          batch.writeInt32BE(epoch, At.leaderEpoch)
          bytes.push(batch)
          all.push(...padded.map((row) => [epoch, ...shown(row)]))
        }
        const offset = start % all.length
        const batches = await readBatches(Buffer.concat(bytes), { ...FROM, offset }, [], LIMITS)
        const got = []
        while (!batches.exhausted) {
          const records = batches.read(maxBytes)
          const size = records.reduce((sum, { key, value }) => sum + (key?.length ?? 0) + (value?.length ?? 0), 0)
          expect(records.length === 1 || size <= maxBytes).toBe(true)
          for (const record of records) expect(record.bytes.buffer.byteLength).toBeLessThan(2 * size + 25_000)
          got.push(...rowsOf({ records }).map((row) => [batches.epoch, ...row]))
          expect(batches.next).toBe(offset + got.length)
          batches.detach()
        }
        expect(got).toEqual(all.slice(offset))
      },
    ),
    { ...SEEDED, numRuns: 100 },
  ))

it('gives the whole batches of a fetch that is cut off anywhere', async () => {
  const [first, second] = [await sealed([text('a'), text('b')]), await sealed([text('c')], 'none', 2)]
  const both = Buffer.concat([first, second])
  for (let size = 0; size <= both.length; size++) {
    const expected = size === both.length ? 3 : size >= first.length ? 2 : 0
    const { records, next } = await read(both.subarray(0, size))
    expect([records.length, next]).toEqual([expected, expected])
  }
})

it('gives the sound batches before a damaged one, and then names the offset', async () => {
  const damaged = await sealed([text('b'), text('c')], 'none', 1)
  damaged.writeInt32BE(3, At.count)
  const { records, next } = await read(Buffer.concat([await sealed([text('a')]), resign(damaged)]))
  expect([records.map(({ value }) => String(value)), next]).toEqual([['a'], 1])
  await expect(read(damaged, LIMITS, { ...FROM, offset: 1 })).rejects.toThrow('MR_KAFKA_CORRUPT orders[2]@1')
})

it('moves past a batch that compaction has emptied', async () => {
  const emptied = (await sealed([text('a'), text('b')], 'none', 40)).subarray(0, At.records)
  emptied.writeInt32BE(At.records - At.leaderEpoch, At.length)
  emptied.writeInt32BE(0, At.count)
  expect(await read(resign(emptied))).toMatchObject({ records: [], next: 42 })
})

it('refuses the message formats from before Kafka 0.11', async () => {
  const old = await sealed([text('a')])
  old[At.magic] = 1
  await expect(read(old)).rejects.toThrow(/MR_KAFKA_VERSION.*message format 1/)
})

it('reads bare snappy and several Zstandard frames, as other clients write them', async () => {
  const [snappy, zstd] = [await loadCodec(2), await loadCodec(4)]
  const plain = Buffer.from('hello '.repeat(50))
  expect(snappy!.decompress(snappy!.compress(plain).subarray(20), 1000)).toEqual(plain)
  const twice = Buffer.concat([zstd!.compress(plain), zstd!.compress(plain)])
  expect([zstd!.decompress(twice, 600), zstd!.decompress(twice, 599)]).toEqual([
    Buffer.concat([plain, plain]),
    undefined,
  ])
})

it('splits a batch without changing its records', () =>
  fc.assert(
    fc.asyncProperty(rows, fc.nat(600), async (list, limit) => {
      const batch = new Batch(Infinity)
      for (const row of list) batch.add(...row)
      const parts = batch.split(limit)
      expect(parts.filter(({ count, size }) => count > 1 && size > limit)).toEqual([])
      const results = await Promise.all(parts.map((part) => read(part.seal(STAMP))))
      expect(results.flatMap(rowsOf)).toEqual(list.map(shown))
    }),
    { ...SEEDED, numRuns: 100 },
  ))

it('merges batches without changing their records, or the batches', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(rows, { maxLength: 20 }),
      fc.oneof(fc.nat(8000), fc.constant(1 << 20)),
      async (lists, limit) => {
        const batches = lists.map((list) => {
          const batch = new Batch(Infinity)
          for (const row of list) batch.add(...row)
          return batch
        })
        const merged = Batch.merge(batches, limit)
        expect(merged.filter((batch) => !batches.includes(batch) && batch.size > limit)).toEqual([])
        if (limit === 1 << 20) expect(merged.length).toBe(Math.min(1, lists.length))
        for (const some of [merged, batches]) {
          const results = await Promise.all(some.map((batch) => read(batch.seal(STAMP))))
          expect(results.flatMap(rowsOf)).toEqual(lists.flat().map(shown))
          const latest = results.map(({ records }) => Math.max(...records.map(({ timestamp }) => timestamp)))
          expect(some.map((batch) => readInt64(batch.seal(STAMP), At.maxTimestamp))).toEqual(latest)
        }
      },
    ),
    { ...SEEDED, numRuns: 50 },
  ))

it('compares timestamps as numbers, and keeps 0', async () => {
  const bytes = await sealed([0, 1000, 999].map((timestamp) => [null, null, timestamp, []]))
  expect([readInt64(bytes, At.baseTimestamp), readInt64(bytes, At.maxTimestamp)]).toEqual([0, 1000])
})

it('wraps sequence numbers as Kafka does', () => {
  expect([sequenceAfter(2 ** 31 - 2, 1), sequenceAfter(2 ** 31 - 2, 5)]).toEqual([2 ** 31 - 1, 3])
})
