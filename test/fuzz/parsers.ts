// Feeds our parsers seeded mutations of sound input, and prints what came of them. parsers.test.ts sets the caps.
import { deepStrictEqual, ok } from 'node:assert/strict'
import { Decimal, decodeValue, encodeValue, formatDuration, MillraceError, parseDuration } from '@millrace/core'
import { crc32c } from '@node-rs/crc32'
import { describeAddress, parseUrl } from '../../packages/jdbc/src/database/url.ts'
import { formatAddress, parseAddress } from '../../packages/kafka/src/network/address.ts'
import { COMPRESSIONS } from '../../packages/kafka/src/options.ts'
import * as dataApis from '../../packages/kafka/src/protocol/data-apis.ts'
import { type Api, decodeReply } from '../../packages/kafka/src/protocol/fields.ts'
import * as groupApis from '../../packages/kafka/src/protocol/group-apis.ts'
import * as topicApis from '../../packages/kafka/src/protocol/topic-apis.ts'
import * as transactionApis from '../../packages/kafka/src/protocol/transaction-apis.ts'
import { Batch } from '../../packages/kafka/src/records/batch.ts'
import { loadCodec } from '../../packages/kafka/src/records/compression.ts'
import { At } from '../../packages/kafka/src/records/layout.ts'
import { readBatches } from '../../packages/kafka/src/records/read-batches.ts'
import { bucketSettings } from '../../packages/s3/src/stores/bucket-settings.ts'
import { targetOf } from '../../packages/s3/src/target.ts'
import { Random } from '../simulation/random.ts'
import { serdeParsers } from './serdes.ts'

const ROUNDS = Number(process.argv[2])
Error.stackTraceLimit = 3
const random = new Random(20_261_225)

/** The greatest lengths that each encoding can claim, and what parts text. */
const HOSTILE = ['7fffffff', 'ffffffff07', 'feffffff0f', 'ffffffffffffffff', '00', '2f', '3a', '40', '25', '5b', '22']

function mutated(sound: Buffer | string): Buffer {
  let bytes = Buffer.from(sound)
  for (let changes = random.between(0, 3); changes > 0; changes--) {
    const at = random.between(0, bytes.length)
    const repeated = () => Buffer.alloc(20_000, bytes.subarray(at, at + random.between(1, 3)).toString('latin1') || '[')
    const insert = random.chance(0.02)
      ? repeated()
      : random.pick([Buffer.of(), Buffer.of(random.between(0, 255)), Buffer.from(random.pick(HOSTILE), 'hex')])
    const removed = random.pick([0, 1, insert.length])
    bytes = Buffer.concat([bytes.subarray(0, at), insert, bytes.subarray(at + removed)])
  }
  return bytes
}
const textLike = (...sound: string[]) => String(mutated(random.pick(sound)))

async function soundBatch(_: unknown, number: number): Promise<Buffer> {
  const batch = new Batch(Infinity)
  for (let time = 0; time < 4; time++) batch.add('key', 'value '.repeat(20), time, [['name', Buffer.from('text')]])
  const codec = await loadCodec(number)
  return Buffer.from(batch.seal({ producerId: 1, epoch: 0, sequence: 0 }, codec && { number, codec }))
}
const BATCHES = await Promise.all(COMPRESSIONS.map(soundBatch))
const APIS = Object.values({ ...dataApis, ...groupApis, ...topicApis, ...transactionApis }).filter(
  (each) => typeof each === 'object' && 'key' in each && 'versions' in each,
) as Api<unknown, unknown>[]
const VALUES = [{ a: [1, 'é', null] }, new Map([[1n, new Set([new Date(5)])]]), Decimal.from('1.50'), Buffer.of(1), 7]

/** Each throws a `MillraceError` to refuse its input, and asserts what must hold of a result. */
const PARSERS: Record<string, () => unknown> = {
  async 'record batches'() {
    const bytes = mutated(random.pick(BATCHES))
    // With a right length and checksum, the damage reaches the decompressors and the records.
    if (bytes.length > At.records) {
      bytes.writeInt32BE(bytes.length - At.length - 4, At.length)
      bytes.writeUInt32BE(crc32c(bytes.subarray(At.attributes)), At.crc)
    }
    const limits = { maxDecompressedBytes: 1 << 20 }
    const records = (await readBatches(bytes, { topic: 't', partition: 0, offset: 0 }, [], limits)).read(Infinity)
    records.forEach((record, index) => {
      ok(record.offset > (records[index - 1]?.offset ?? -1) && record.valueEnd <= record.bytes.length)
    })
  },
  'protocol replies'() {
    const small = Array.from({ length: random.between(0, 80) }, () => random.pick([0, 0, 1, 1, 2]))
    const [api, bytes] = [random.pick(APIS), mutated(Buffer.from(small))]
    // Only one length is a whole reply.
    for (let length = 0; length <= Math.min(bytes.length, 80); length++) {
      try {
        return decodeReply(api, bytes.subarray(0, length))
      } catch (error) {
        if (!(error instanceof RangeError)) throw error
      }
    }
    throw new MillraceError('MR_KAFKA_PROTOCOL', 'The connection makes this of a RangeError.')
  },
  'the internal codec'() {
    const bytes = mutated(encodeValue(random.pick(VALUES)))
    deepStrictEqual(decodeValue(Buffer.from(encodeValue(decodeValue(bytes)))), decodeValue(bytes))
  },
  'database URLs'() {
    const sound = ['jdbc:postgresql://u:p@db:5432/shop?sslmode=require', 'mysql://[::1]/shop', 'jdbc:sqlite:a.db']
    describeAddress(parseUrl(textLike(...sound)))
  },
  'object store URLs'() {
    const { prefix } = targetOf(textLike('s3://lake/raw/orders', 'file:lake', 'file:///a/b'), bucketSettings({}))
    ok(/^(?:[^/]+\/)*$/.test(prefix))
  },
  'broker addresses'() {
    const address = parseAddress(textLike('kafka.local:9092', 'SSL://[::1]:9093'))
    deepStrictEqual(parseAddress(formatAddress(address)).port, address.port)
  },
  durations() {
    const ms = parseDuration('it', textLike('1h30m', '250ms', '1.5s', '7d') as never)
    deepStrictEqual(parseDuration('it', formatDuration(ms) as never), ms)
  },
  ...serdeParsers(mutated),
}

const outcomes: Record<string, { read: number; refused: number }> = {}
for (const [name, parse] of Object.entries(PARSERS)) {
  console.error(name)
  const counts = { read: 0, refused: 0 }
  for (let round = 0; round < ROUNDS; round++) {
    try {
      await parse()
      counts.read++
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error
      counts.refused++
    }
  }
  outcomes[name] = counts
}
console.log(JSON.stringify({ outcomes, peakMiB: process.resourceUsage().maxRSS / 1024 }))
