import { delimiter } from 'node:path'
import { fileURLToPath } from 'node:url'
import { compiled, kafkaClasspath, QUICK_JVM } from './kafka-jars.ts'
import { runProcess } from './process.ts'

const SOURCE = fileURLToPath(new URL('kafka-client.java', import.meta.url))

type Bytes = Buffer | string | null

/** A record for Java's producer, which chooses the partition and timestamp when they are left out. */
export interface JavaInput {
  readonly topic?: string
  readonly partition?: number
  readonly timestamp?: number
  readonly key?: Bytes
  readonly value: Bytes
  readonly headers?: ReadonlyArray<readonly [string, Bytes]>
}

export interface JavaProduceOptions {
  readonly codec?: 'none' | 'gzip' | 'snappy' | 'lz4' | 'zstd'
  readonly properties?: Record<string, string | number>
}

async function runClient(mode: string, properties: object, args: readonly string[], input = ''): Promise<string> {
  const classes = await compiled(SOURCE)
  const settings = Object.entries(properties).map(([name, value]) => `${name}=${value}`)
  const classpath = classes + delimiter + kafkaClasspath
  return runProcess('java', [...QUICK_JVM, '-cp', classpath, 'KafkaClient', mode, settings.join('\n'), ...args], {
    input,
  })
}

/**
 * What Java's consumer reads under read_committed, up to the stable offsets, by topic, partition and offset.
 * Keys, values and headers are given as text in `encoding`.
 */
export async function javaConsume(
  bootstrap: string,
  topics: string | readonly string[],
  encoding: BufferEncoding = 'utf8',
) {
  const properties = {
    'bootstrap.servers': bootstrap,
    'isolation.level': 'read_committed',
    'allow.auto.create.topics': false,
    'fetch.max.wait.ms': 50,
    'max.poll.records': 10_000,
  }
  const text = (field: string, as = encoding) => (field === '-' ? null : Buffer.from(field, 'base64').toString(as))
  const lines = (await runClient('consume', properties, [topics].flat())).split('\n').slice(0, -1)
  return lines
    .map((line) => {
      const [topic, partition, offset, timestamp, key, value, ...rest] = line.split('\t')
      return {
        topic: topic!,
        partition: Number(partition),
        offset: Number(offset),
        timestamp: Number(timestamp),
        key: text(key!),
        value: text(value!),
        headers: rest.flatMap((name, at) => (at % 2 ? [] : [[text(name, 'utf8'), text(rest[at + 1]!)]])),
      }
    })
    .sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition || a.offset - b.offset)
}

/** Writes with Java's producer. A record may name another topic than `topic`. */
export async function javaProduce(
  bootstrap: string,
  topic: string,
  records: readonly JavaInput[],
  { codec = 'none', properties }: JavaProduceOptions = {},
): Promise<void> {
  const field = (bytes: Bytes = null) => (bytes === null ? '-' : Buffer.from(bytes).toString('base64'))
  const lines = records.map((record) =>
    [
      record.topic ?? topic,
      record.partition ?? '-',
      '-',
      record.timestamp ?? '-',
      ...[record.key, record.value, ...(record.headers ?? []).flat()].map((bytes) => field(bytes)),
    ].join('\t'),
  )
  const settings = { 'bootstrap.servers': bootstrap, 'compression.type': codec, 'linger.ms': 50, ...properties }
  await runClient('produce', settings, [], lines.map((line) => `${line}\n`).join(''))
}

/** Runs one of Kafka's tools, such as `AclCommand` or `consumer.group.ConsumerGroupCommand`, and gives its output. */
export const kafkaTool = (tool: string, args: readonly string[]): Promise<string> =>
  runProcess('java', [...QUICK_JVM, '-cp', kafkaClasspath, `org.apache.kafka.tools.${tool}`, ...args])
