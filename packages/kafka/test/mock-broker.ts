import { createServer, type Socket } from 'node:net'
import { onTestFinished } from 'vitest'
import * as data from '../src/protocol/data-apis.ts'
import * as groups from '../src/protocol/group-apis.ts'
import * as topics from '../src/protocol/topic-apis.ts'
import * as transactions from '../src/protocol/transaction-apis.ts'
import { WireReader, WireWriter } from '../src/protocol/wire.ts'

export const APIS = Object.values({ ...data, ...groups, ...topics, ...transactions }).filter(
  (api) => typeof api === 'object' && 'key' in api && api !== data.FetchByName,
)
export const TOPIC_ID = `${'B'.repeat(21)}A`

export function encodeReply(api, reply, version = api.versions[1]): Buffer {
  const to = new WireWriter(version >= api.flexibleFrom, version)
  if (to.flexible) to.int(0, 1)
  api.reply.write(to, reply)
  return Buffer.concat(to.finish())
}

/** A server on loopback that ends with the test. */
export async function listen(serve: (socket: Socket) => void): Promise<number> {
  const sockets = new Set<Socket>()
  const server = createServer((socket) => {
    sockets.add(socket.on('error', () => {}))
    serve(socket)
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return server.address().port
}

/** One broker with the topic `orders`. A handler gives a reply, or the bytes that follow the correlation id, at once or later. */
export async function mockBroker(own = {}) {
  const partitions = [{ error: 0, partition: 0, leader: 0, leaderEpoch: 0, replicas: [0], inSync: [0], offline: [] }]
  const handlers = {
    ApiVersions: () => ({ error: 0, apis: APIS.map(({ key, versions }) => ({ key, least: 0, most: versions[1] })) }),
    Metadata: (request) => ({
      throttleMs: 0,
      brokers: [{ id: 0, host: '127.0.0.1', port, rack: null }],
      clusterId: broker.clusterId,
      controller: 0,
      clusterOperations: 0,
      topics: request.topics.map(({ name }) => ({
        error: 0,
        name,
        id: TOPIC_ID,
        internal: false,
        partitions,
        operations: 0,
      })),
    }),
    ...own,
  }
  const port = await listen((socket) => {
    let bytes = Buffer.alloc(0)
    socket.on('data', (chunk) => {
      bytes = Buffer.concat([bytes, chunk])
      while (bytes.length >= 4 && bytes.length >= 4 + bytes.readInt32BE(0)) {
        const frame = bytes.subarray(4, 4 + bytes.readInt32BE(0))
        bytes = bytes.subarray(4 + frame.length)
        const api = APIS.find(({ key }) => key === frame.readInt16BE(0))!
        const version = frame.readInt16BE(2)
        const from = new WireReader(frame.subarray(10 + frame.readInt16BE(8)), version >= api.flexibleFrom, version)
        from.skipTags()
        void Promise.resolve(handlers[api.name](api.request.read(from))).then((reply) => {
          const body = Buffer.isBuffer(reply) ? reply : encodeReply(api, reply, version)
          const size = Buffer.alloc(4)
          size.writeInt32BE(4 + body.length)
          socket.write(Buffer.concat([size, frame.subarray(4, 8), body]))
        })
      }
    })
  })
  const broker = { brokers: [`127.0.0.1:${port}`], port, handlers, clusterId: 'mock' }
  return broker
}
