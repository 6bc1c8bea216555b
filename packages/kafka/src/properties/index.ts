import { type Logger, silentLogger, suggest } from '@millrace/core'
import { COMPRESSIONS, type KafkaOptions } from '../options.ts'
import { badProperty, Given } from './given.ts'
import { saslFrom } from './sasl.ts'
import { sslFrom } from './ssl.ts'

const AMOUNTS = {
  batchSize: 'batch.size',
  lingerMs: 'linger.ms',
  fetchMinBytes: 'fetch.min.bytes',
  fetchMaxWaitMs: 'fetch.max.wait.ms',
  fetchMaxBytes: 'fetch.max.bytes',
  connectionTimeoutMs: 'socket.connection.setup.timeout.ms',
  requestTimeoutMs: 'request.timeout.ms',
  retryTimeoutMs: 'default.api.timeout.ms',
  transactionTimeoutMs: 'transaction.timeout.ms',
} as const

/** What exactly-once needs, and so all that these may say. */
const FIXED = {
  acks: ['all', '-1'],
  'enable.idempotence': ['true'],
  'isolation.level': ['read_committed'],
  'enable.auto.commit': ['false'],
}

/** They tune parts of Java's clients that have no counterpart here, or belong to the Schema Registry's client. */
const WITHOUT_EFFECT = [
  /^(retries|buffer\.memory|client\.dns\.lookup|check\.crcs|allow\.auto\.create\.topics|(send|receive)\.buffer\.bytes)$/,
  /^max\.(block\.ms|in\.flight\.requests\.per\.connection|request\.size|partition\.fetch\.bytes|poll\.(records|interval\.ms))$/,
  /^((retry|reconnect)\.backoff(\.max)?|metadata\.max\.(age|idle)|connections\.max\.idle|heartbeat\.interval|(session|delivery)\.timeout)\.ms$/,
  /^(schema\.registry|basic\.auth|bearer\.auth)\./,
]

const SET_ELSEWHERE: ReadonlyArray<readonly [RegExp, string]> = [
  [/^(group\.(instance\.)?id|transactional\.id)$/, "follows from the app's name and data folder"],
  [/^(key|value)\.(de)?serializer$/, 'is chosen in the pipeline, by a serde'],
  [/^auto\.offset\.reset$/, 'is chosen in the pipeline, where it reads a topic'],
]

/**
 * The options that Kafka client properties stand for, by Java's names or librdkafka's. It reads the files that they
 * name. A property that cannot be honoured is refused, and `logger` hears of any that has no effect.
 */
export function kafkaOptionsFromProperties(
  properties: Readonly<Record<string, string>>,
  logger: Logger = silentLogger,
): Partial<KafkaOptions> {
  const given = new Given(properties)
  for (const [name, choices] of Object.entries(FIXED)) given.choice(name, choices, 'exactly-once delivery needs that')
  const protocol = given.choice('security.protocol', ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'])
  const layers = { ssl: protocol?.endsWith('SSL'), sasl: protocol?.startsWith('SASL') }
  const options = {
    brokers: given.text('bootstrap.servers'),
    clientId: given.text('client.id'),
    rack: given.text('client.rack'),
    compression: given.choice('compression.type', COMPRESSIONS),
    ssl: layers.ssl ? sslFrom(given) : undefined,
    sasl: layers.sasl ? saslFrom(given) : undefined,
    ...Object.fromEntries(Object.entries(AMOUNTS).map(([option, name]) => [option, given.count(name)])),
  }
  const idle = given.unasked.filter((name) => {
    const layer = /^(ssl|sasl)\./.exec(name)?.[1] as keyof typeof layers | undefined
    if (layer && !protocol)
      throw badProperty(name, 'needs security.protocol, without which nothing would be encrypted or logged in')
    if ((layer && !layers[layer]) || WITHOUT_EFFECT.some((pattern) => pattern.test(name))) return true
    const elsewhere = SET_ELSEWHERE.find(([pattern]) => pattern.test(name))?.[1]
    if (elsewhere) throw badProperty(name, `${elsewhere}. Remove it`)
    // A stray line of a value that spans lines becomes a name, and may be part of a secret.
    if (!/^[a-z][a-z\d]*([._][a-z\d]+)+$/.test(name)) {
      throw badProperty('list', 'has a line that is no property. End each line of a long value with a backslash')
    }
    throw badProperty(name, `is not supported.${suggest(name, [...given.asked])} Correct or remove it`)
  })
  if (idle.length > 0) logger.warn({ properties: idle }, `These Kafka properties have no effect: ${idle.join(', ')}`)
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined))
}
