// Runs one Nexmark query at a time. A line of input ends the last one, and may name the next.
import { createInterface } from 'node:readline'
import { run, topic, topology } from 'millrace'
import { inputsOf, QUERIES } from '../../../examples/nexmark/queries.ts'

let running
for await (const line of createInterface(process.stdin)) {
  await running?.stop()
  running = undefined
  const [query, name, prefix, output] = line.split(' ')
  if (query) {
    const app = topology(name)
    QUERIES[query](inputsOf(app, prefix)).to(topic(output))
    running = await run(app, { brokers: process.env.BROKERS, dataDir: process.env.FOLDER })
  }
  console.log('ready')
}
