// npm start -- live [port]
import { mkdirSync } from 'node:fs'
import { run } from 'millrace'
import { serveAdmin } from 'millrace/admin'
import shop from './pipeline.ts'
import traffic from './traffic.ts'

mkdirSync('out/live', { recursive: true })
const options = { dataDir: process.env.MILLRACE_DATA_DIR ?? 'out/live/data', logLevel: 'warn' } as const

// The traffic comes first, since it creates the topic that the shop reads.
const customers = await run(traffic, options)
const running = await run(shop, options)
const token = process.env.MILLRACE_ADMIN_TOKEN || undefined
const port = process.argv[2]
// The address stays the same from start to start, unless something else has taken the port.
const { url } = await serveAdmin(running, { port: Number(port ?? 8080), token }).catch((error) => {
  if (port !== undefined || error.code !== 'MR_ADMIN_PORT') throw error
  return serveAdmin(running, { port: 0, token })
})

const stop = () => Promise.allSettled([customers.stop(), running.stop()])
process.on('SIGINT', stop).on('SIGTERM', stop)

console.log(`Orders are flowing. The dashboard is at ${url}\nPress Ctrl-C to roll what is open and stop.`)
await Promise.all([customers.done, running.done])
