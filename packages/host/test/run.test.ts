import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fromObservable, run, topic, topology } from 'millrace'
import { NEVER, of } from 'rxjs'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { temporaryFolder, until } from '../../../test/servers/process.ts'
import { openLog } from '../src/index.ts'

beforeEach(() => void vi.stubEnv('MILLRACE_BROKERS', ''))
afterEach(() => void vi.unstubAllEnvs())

function words(source = of('a', 'b')) {
  const app = topology('words')
  app.stream(fromObservable('words', source)).to(topic('out'))
  return app
}

function listening() {
  const lines = []
  const method = (level) => (_fields, message) => lines.push(`${level} ${message}`)
  return {
    lines,
    logger: { debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error') },
  }
}

test('with no brokers it runs on the embedded log, says so to the given logger, and takes no signal', async () => {
  const dataDir = temporaryFolder()
  const { lines, logger } = listening()
  const handlers = () => ['SIGINT', 'SIGTERM'].map((signal) => process.listenerCount(signal))
  const before = handlers()
  const running = await run(words(), { dataDir, logger })
  expect(handlers()).toEqual(before)
  await until(() => running.status().stages[0].written === 2)
  await running.stop()
  await running.done
  expect(lines[0]).toBe(`info No brokers are given, so this runs on the embedded log in ${dataDir}`)

  const log = await openLog({ dataDir, logLevel: 'silent' })
  const { records } = await log.fetch({ topic: 'out', partition: 0, offset: 0 }, { maxBytes: 1000, waitMs: 0 })
  await log.close()
  expect(records.map(({ value }) => String(value))).toEqual(['"a"', '"b"'])
})

test('MILLRACE_DATA_DIR names the folder, and logLevel thins out a logger of one’s own', async () => {
  const dataDir = join(temporaryFolder(), 'new', 'folder')
  vi.stubEnv('MILLRACE_DATA_DIR', dataDir)
  const { lines, logger } = listening()
  await (await run(words(), { logger, logLevel: 'error' })).stop()
  expect(existsSync(join(dataDir, 'log'))).toBe(true)
  expect(lines).toEqual([])
})

test('a restart inherits the identity of its predecessor, and a neighbour gets another', async () => {
  // A socket's path is limited to about 100 bytes, and the folder's lock is a socket.
  const options = { dataDir: join(temporaryFolder(), 'deep'.repeat(40)), logLevel: 'silent' }
  const first = await run(words(NEVER), options)
  const neighbour = await run(words(NEVER), options)
  await first.stop()
  const successor = await run(words(NEVER), options)
  await Promise.all([neighbour.stop(), successor.stop()])
  expect(successor.status().instance).toBe(first.status().instance)
  expect(neighbour.status().instance).not.toBe(first.status().instance)
})

test('a refused start rejects, and leaves the data folder free', async () => {
  const options = { dataDir: temporaryFolder(), logLevel: 'silent' }
  const app = topology('words')
  app.stream('absent').to(topic('out'))
  await expect(run(app, options)).rejects.toMatchObject({ code: 'MR_TOPIC_MISSING' })
  await (await run(words(), options)).stop()
  expect(existsSync(join(options.dataDir, 'apps/words/1'))).toBe(false)
})

test.each([
  [{ brokers: undefined }, 'brokers is given but names no broker'],
  [{ brokers: [] }, 'brokers is given but names no broker'],
  [{ brokers: ' , ' }, 'brokers is given but names no broker'],
  [{ broker: 'x' }, 'run has no option "broker". Did you mean "brokers"?'],
  [{ kafka: { ssl: true } }, 'there are TLS or SASL settings but no broker'],
  [{ kafka: { brokers: ['127.0.0.1:1'] } }, 'brokers belongs beside the kafka option'],
  [{ memory: 512 }, `run: memory must be at least 1 MB, written as in '128MB', got 512.`],
  [{ commitInterval: 'soon' }, 'run: commitInterval must be a duration'],
  [{ batchSize: 0 }, 'run: batchSize must be a whole number of at least 1'],
  [{ logLevel: 'loud' }, 'logLevel must be one of'],
  [{ logger: { info() {} } }, 'logger must be an object with debug, info, warn and error methods'],
])('%o is refused before anything is written', async (options, message) => {
  const dataDir = join(temporaryFolder(), 'data')
  await expect(run(words(), { dataDir, ...options })).rejects.toThrow(`MR_OPTION: ${message}`)
  expect(existsSync(dataDir)).toBe(false)
})

test('a data folder that is a file is named', async () => {
  const dataDir = join(temporaryFolder(), 'file')
  writeFileSync(dataDir, '')
  await expect(run(words(), { dataDir, logLevel: 'silent' })).rejects.toThrow(new RegExp(`^MR_.*${dataDir}`))
})
