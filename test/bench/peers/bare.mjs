// The least that a sink's library needs: orders come from a local file, the columns are known, and nothing is checked
// or recorded. It prints how many orders it has written.
import { createReadStream } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { codecOf } from './encodings.mjs'

const { JOB, ENCODING, FILE, OUTPUT, FLUSH_SIZE, BUCKET, DATABASE_URL } = process.env

const TEXTS = ['id', 'customer', 'product', 'country', 'channel', 'status']
const NAMES = [...TEXTS, 'quantity', 'cents', 'time']
const columnOf = (orders, name) => orders.map((order) => order[name])

async function uploading(encode) {
  const { PutObjectCommand, S3Client } = await import('@aws-sdk/client-s3')
  const client = new S3Client({ forcePathStyle: true })
  return async (orders) => {
    const object = { Bucket: BUCKET, Key: `${OUTPUT}/${orders[0].id}`, Body: await encode(orders) }
    await client.send(new PutObjectCommand(object))
  }
}

const writers = {
  transform: () => (orders) => {
    for (const order of orders) Buffer.from(JSON.stringify({ ...order, total: order.quantity * order.cents }))
  },
  async parquet() {
    const { parquetWriteBuffer } = await import('hyparquet-writer')
    return uploading((orders) => {
      const typeOf = (name) => (TEXTS.includes(name) ? 'STRING' : 'DOUBLE')
      const columnData = NAMES.map((name) => ({ name, type: typeOf(name), data: columnOf(orders, name) }))
      return Buffer.from(parquetWriteBuffer({ columnData }))
    })
  },
  async typedParquet() {
    const { parquetWriteBuffer } = await import('hyparquet-writer')
    const bigintOf = ENCODING === 'avro' ? BigInt : (long) => BigInt(long.toNumber())
    return uploading((orders) => {
      const columnData = NAMES.map((name) => {
        const data = columnOf(orders, name)
        if (name === 'time') return { name, type: 'INT64', nullable: false, data: data.map(bigintOf) }
        return { name, type: TEXTS.includes(name) ? 'STRING' : 'INT32', nullable: false, data }
      })
      return Buffer.from(parquetWriteBuffer({ columnData }))
    })
  },
  async avro() {
    const { default: avsc } = await import('avsc')
    const { compressSync } = await import('snappy')
    const { crc32 } = await import('@node-rs/crc32')
    const fields = NAMES.map((name) => ({ name, type: ['null', TEXTS.includes(name) ? 'string' : 'double'] }))
    const type = avsc.Type.forSchema({ type: 'record', name: 'Order', fields })
    function snappy(block, done) {
      const checksum = Buffer.alloc(4)
      checksum.writeUInt32BE(crc32(block))
      done(null, Buffer.concat([compressSync(block), checksum]))
    }
    return uploading((orders) => {
      const encoder = new avsc.streams.BlockEncoder(type, { codec: 'snappy', codecs: { snappy } })
      const file = buffer(encoder)
      for (const order of orders) encoder.write(order)
      encoder.end()
      return file
    })
  },
  async postgres() {
    const { default: pg } = await import('pg')
    const client = new pg.Client(DATABASE_URL)
    await client.connect()
    const typeOf = (name) => (TEXTS.includes(name) ? 'text' : 'numeric')
    await client.query(`CREATE TABLE "${OUTPUT}" (${NAMES.map((name) => `"${name}" ${typeOf(name)}`)})`)
    const arrays = NAMES.map((name, index) => `$${index + 1}::${typeOf(name)}[]`)
    const text = `INSERT INTO "${OUTPUT}" SELECT * FROM unnest(${arrays})`
    return (orders) => client.query({ text, values: NAMES.map((name) => columnOf(orders, name)) })
  },
}

async function* parsed() {
  let rest = ''
  for await (const chunk of createReadStream(FILE, 'utf8')) {
    const lines = (rest + chunk).split('\n')
    rest = lines.pop()
    yield lines.map((line) => JSON.parse(line))
  }
}

/** Each order follows a byte with its length. */
async function* decoded() {
  const { decode } = await codecOf(ENCODING)
  let bytes = Buffer.alloc(0)
  for await (const chunk of createReadStream(FILE)) {
    bytes = Buffer.concat([bytes, chunk])
    const orders = []
    let at = 0
    for (; at + bytes[at] < bytes.length; at += 1 + bytes[at])
      orders.push(decode(bytes.subarray(at + 1, at + 1 + bytes[at])))
    bytes = bytes.subarray(at)
    yield orders
  }
}

const write = await writers[ENCODING ? 'typedParquet' : JOB]()
let orders = []
let written = 0
for await (const some of ENCODING ? decoded() : parsed()) {
  for (const order of some) {
    if (orders.push(order) < Number(FLUSH_SIZE)) continue
    await write(orders)
    written += orders.length
    orders = []
    console.log(written)
  }
}
// It stays until it is stopped, so that its last figures can be read.
setInterval(() => {}, 60_000)
