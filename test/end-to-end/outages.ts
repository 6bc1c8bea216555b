// Two processes of one app, and what the page, `status` and the metrics say beside the broker's own offsets.
import { Kafka, logLevel, Partitioners } from 'kafkajs'
import { rolling, run, topology } from 'millrace'
import { serveAdmin } from 'millrace/admin'
import { jdbc } from 'millrace/jdbc'
import { jsonLines, s3 } from 'millrace/s3'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { expectReadable, totalOf } from '../../packages/cli/test/page.ts'
import { startProxy } from '../chaos/proxy.ts'
import { startChromium } from '../servers/chromium.ts'
import { temporaryFolder } from '../servers/process.ts'
import { millrace } from '../support/cli.ts'

const PARTITIONS = [0, 1, 2, 3]
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 250 })

export function outageSuite(servers) {
  let admin, producer, database, bucket, browser, page, processes
  let sent = 0

  beforeAll(async () => {
    const { kafka, minio, postgres } = servers
    const client = new Kafka({ brokers: kafka.brokers, logLevel: logLevel.NOTHING })
    admin = client.admin()
    producer = client.producer({ createPartitioner: Partitioners.DefaultPartitioner })
    await Promise.all([admin.connect(), producer.connect()])
    await servers.log.createTopics([{ name: 'visits', partitions: PARTITIONS.length }])
    database = await startProxy(() => postgres.port)
    bucket = await startProxy(() => Number(new URL(minio.endpoint).port))

    async function start(address) {
      const app = topology('watched')
      const visits = () => app.stream('visits').window(rolling({ flushSize: 10 }))
      const url = postgres.url.replace(`:${postgres.port}`, `:${database.port}`)
      visits().to(jdbc(url, { name: 'warehouse', table: 'visits', autoCreate: true }))
      const endpoint = `http://127.0.0.1:${bucket.port}`
      visits().to(s3('s3://lake/watched', { ...minio.options, endpoint, name: 'lake', format: jsonLines() }))
      const options = {
        brokers: kafka.brokers,
        dataDir: temporaryFolder(),
        address,
        stallAfter: '2s',
        logLevel: 'silent',
      }
      const running = await run(app, options)
      return { running, ...(await serveAdmin(running, { port: 0 })) }
    }
    ;[browser, ...processes] = await Promise.all([startChromium(), start('first'), start('second')])
    await eventually(async () => {
      const { members, health } = await processes[0].running.overview()
      expect([members.map(({ tasks }) => tasks.length), health.state]).toEqual([[4, 4], 'healthy'])
    })
    page = await browser.newPage({ reducedMotion: 'reduce' })
    await page.goto(processes[1].url)
  })
  afterAll(async () => {
    await Promise.all([browser?.close(), ...(processes ?? []).map(({ running }) => running.stop())])
    await Promise.all([admin.disconnect(), producer.disconnect(), database.stop(), bucket.stop()])
  })

  const send = (each) =>
    producer.send({
      topic: 'visits',
      messages: PARTITIONS.flatMap((partition) =>
        Array.from({ length: each }, () => ({ partition, value: JSON.stringify({ n: sent++ }) })),
      ),
    })
  const rows = async () => Number((await servers.postgres.query('select count(*) as n from visits'))[0].n)
  const command = (line, { url } = processes[0]) => millrace([...line.split(' '), '--url', url])
  const scrape = async ({ url }) => (await fetch(`${url}/metrics`)).text()
  /** These states have the colours of one that is checked in every run. */
  const photograph = (name) => process.env.MILLRACE_SCREENSHOTS && expectReadable(page, name)

  /** As `kafka-consumer-groups` works it out. */
  async function lagAtBroker(sink) {
    const ends = await admin.fetchTopicOffsets('visits')
    const [{ partitions }] = await admin.fetchOffsets({ groupId: `watched-${sink}`, topics: ['visits'] })
    const sum = (items) => items.reduce((total, { offset }) => total + Number(offset), 0)
    return sum(ends) - sum(partitions)
  }

  async function expectEverywhere(sink, state, lag, cause) {
    const card = page.getByRole('article', { name: `Sink ${sink}` })
    await eventually(async () => {
      const metrics = await Promise.all(processes.map(scrape))
      expect({
        broker: await lagAtBroker(sink),
        byPartition: totalOf(metrics.join('\n'), 'lag_records', `stage="${sink}",topic="visits"`),
        ofSink: metrics.map((text) => totalOf(text, 'sink_lag_records', `sink="${sink}",topic="visits"`)),
        ofApp: metrics.map((text) => totalOf(text, 'app_lag_records')),
        health: metrics.map((text) => totalOf(text, 'sink_health', `sink="${sink}",state="${state}"`)),
        page: [await page.locator('#lag').textContent(), await card.locator('dd').first().textContent()].map(Number),
        pills: [await page.locator('header .pill').textContent(), await card.locator('.pill').textContent()],
      }).toEqual({
        ...{ broker: lag, byPartition: lag, ofSink: [lag, lag], ofApp: [lag, lag] },
        ...{ health: [1, 1], page: [lag, lag], pills: [state, state] },
      })
    })
    const { stdout } = await command('status')
    expect(stdout).toMatch(
      new RegExp(`^watched: ${state}\\b[^]*^Lag: ${lag}$[^]*^${sink} +${state}( for \\w+( \\w+s)?)? +${lag} `, 'm'),
    )
    if (cause) expect([stdout, await card.textContent()]).toEqual(Array(2).fill(expect.stringMatching(cause)))
    return stdout
  }

  test('either process shows the totals of both', async () => {
    await send(20)
    const status = await expectEverywhere('warehouse', 'healthy', 0)
    expect(status).toMatch(/^warehouse +healthy +0 +0 +80$[\s\S]*^first +running.*\nsecond +running/m)
    await expect
      .poll(() => page.getByRole('article', { name: 'Sink lake' }).locator('dd').allTextContents(), { timeout: 30_000 })
      .toEqual(['0', '0', '80'])
    expect(await page.locator('#members td:first-child').allTextContents()).toEqual(['second (this one)', 'first'])
  })

  test('a sink that is paused at one process writes nothing in either, and its lag grows', async () => {
    expect((await command('pause --sink warehouse')).code).toBe(0)
    await send(200)
    await expectEverywhere('warehouse', 'paused', 800, /resumed/)
    expect(await rows()).toBe(80)
    await photograph('paused')
    await page.getByRole('button', { name: 'Resume warehouse' }).click()
    await eventually(async () => expect(await rows()).toBe(880))
  })

  test('a database that refuses connections', async () => {
    await processes[0].running.flush()
    database.set({ refuse: true })
    database.cut()
    onTestFinished(() => database.set({}))
    await send(30)
    await expectEverywhere('warehouse', 'retrying', 120, /MR_SQL/)
    await expectReadable(page, 'refused')
  })

  test('a bucket that hangs, and a page that stays live through many presses of Flush', async () => {
    await processes[0].running.flush()
    bucket.set({ hold: 'both' })
    onTestFinished(() => bucket.set({}))
    await send(30)
    await page.getByRole('button', { name: 'Flush lake' }).evaluate((button) => {
      for (let press = 0; press < 8; press++) button.click()
    })
    await expectEverywhere('lake', 'stalled', 120, /A write has not ended/)
    await photograph('hanging')
  })

  test('a broker that does not answer, and the recovery from all of it', async () => {
    await processes[0].running.flush()
    const { pid } = servers.kafka.process()
    process.kill(pid, 'SIGSTOP')
    try {
      await page.locator('header .pill', { hasText: 'disconnected' }).waitFor()
      const metrics = await scrape(processes[1])
      expect(totalOf(metrics, 'health', 'state="disconnected"')).toBe(1)
      expect(metrics).toContain('millrace_sink_lag_records{sink="lake",topic="visits"')
      await photograph('disconnected')
    } finally {
      process.kill(pid, 'SIGCONT')
    }
    await expectEverywhere('lake', 'healthy', 0)
    expect(await rows()).toBe(sent)
  })
}
