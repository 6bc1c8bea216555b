import { run, topic, topology, tumbling } from 'millrace'
import { expect, onTestFinished } from 'vitest'
import { newTopic, PATIENCE, readValues, write } from '../../../test/conformance/log-steps.ts'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { openKafkaLog } from '../src/index.ts'

const HOUR = 3_600_000

/**
 * Runs an app with a repartition, state and a window in two halves. The second has an empty disk, so it restores from
 * the changelog. Java's clients write the input and read the output.
 */
export async function expectPipelineToWork(server, name, kafka = {}) {
  const [input, output] = [`${name}.in`, `${name}.out`]
  const log = await openKafkaLog({ brokers: server.brokers })
  await log.createTopics([{ name: input, partitions: 3 }]).finally(() => log.close())
  const start = (Math.floor(Date.now() / HOUR) - 2) * HOUR
  const app = topology(name)
  app
    .stream(input)
    .groupBy((number) => (number % 2 ? 'odd' : 'even'))
    .window(tumbling('1h'))
    .reduce('sums', (a, b) => a + b)
    .to(topic(output))

  for (const half of [0, 1]) {
    const numbers = Array.from({ length: 100 }, (_, index) => 100 * half + index)
    await server.javaProduce(
      input,
      numbers.map((number) => ({ key: `k${number}`, value: String(number), timestamp: start + number })),
    )
    const running = await run(app, { brokers: server.brokers, kafka, dataDir: temporaryFolder(), logLevel: 'error' })
    try {
      await running.flush({ closeWindows: half === 1 })
    } finally {
      await running.stop()
    }
  }
  const sums = (await server.javaConsume(output)).map(({ key, value }) => `${key} ${value}`)
  expect(sums.sort()).toEqual(['even 9900', 'odd 10000'])
}

/** The broker has Kafka's stock retention of seven days, and applies it every second. Records here are dated 1970. */
export async function expectOldOutputToStay(server) {
  const log = await openKafkaLog({ brokers: server.brokers })
  onTestFinished(() => log.close())
  // A commit's marker has the present time and keeps its segment, so it must begin a new one.
  const config = { 'segment.ms': '60000' }
  const input = await newTopic(log)
  const [output, control] = ['old.out', 'old.control'].map((name) => ({ topic: name, partition: 0 }))
  await write(log, input, ['1', '2'])
  const app = topology('old')
  app.stream(input.topic).to(topic(output.topic, { config }))
  const running = await run(app, { brokers: server.brokers, dataDir: temporaryFolder(), logLevel: 'error' })
  await running.flush().finally(() => running.stop())

  await log.createTopics([{ name: control.topic, config }])
  await write(log, control, ['1', '2'])
  await expect.poll(async () => (await log.bounds([control]))[0].start, PATIENCE).toBe(2)
  expect(await readValues(log, output)).toEqual(['1', '2'])
}
