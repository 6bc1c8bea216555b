import { setTimeout as pause } from 'node:timers/promises'
import { run, topic, topology } from 'millrace'
import { expect, it, onTestFinished } from 'vitest'
import { manualProducer } from '../../packages/kafka/test/manual-producer.ts'
import { temporaryFolder, until } from '../servers/process.ts'
import { millrace, project } from '../support/cli.ts'

export function kafkaInputSuite(servers) {
  const valuesIn = async (name) => (await servers.kafka.javaConsume(name)).map(({ value }) => value)

  it('takes a call that outlasts the session timeout with no rebalance and no duplicate', async () => {
    const { kafka, log } = servers
    await log.createTopics([{ name: 'slow', partitions: 1 }])
    await kafka.javaProduce('slow', [{ value: '1' }])
    let calls = 0
    const app = topology('slow-calls')
    app
      .stream('slow')
      .mapAsync(() => pause(7000, ++calls))
      .to(topic('slow-out'))
    const running = await run(app, {
      brokers: kafka.brokers,
      dataDir: temporaryFolder(),
      sessionTimeout: '3s',
      logLevel: 'silent',
    })
    onTestFinished(() => running.stop())
    await running.idle()
    expect([running.status().rebalances, calls, await valuesIn('slow-out')]).toEqual([1, 1, ['1']])
  })

  it('ends at a transaction marker with no lag, and sees no aborted record', async () => {
    const { log, env } = servers
    const partition = { topic: 'marked', partition: 0 }
    await log.createTopics([{ name: 'marked', partitions: 1 }])
    const producer = await manualProducer(servers.kafka.brokers, log, partition)
    onTestFinished(() => producer.close())
    for (const value of ['1', '"aborted"', '2', '"aborted"']) {
      await producer.write([value])
      await producer.end(value !== '"aborted"')
    }
    const { end } = await until(async () => (await log.bounds([partition])).find((each) => each.stable === each.end))
    const app = `import { topic, topology } from 'millrace'
      const app = topology('markers')
      app.stream('marked').to(topic('marked-out'))
      export default app`
    const { code, stderr } = await millrace(['run', 'app.ts', '--until-idle'], { cwd: project({ 'app.ts': app }), env })
    expect(code, stderr).toBe(0)
    expect([end, await valuesIn('marked-out')]).toEqual([8, ['1', '2']])
    expect(await log.groupOffsets('markers')).toMatchObject([{ ...partition, offset: end }])
  })
}
