import { fileURLToPath } from 'node:url'
import { isDeepStrictEqual } from 'node:util'
import { parseJson } from '@millrace/core'
import { beforeAll, expect, it } from 'vitest'
import { describeWith } from '../../../test/servers/availability.ts'
import { kafkaClasspath, QUICK_JVM } from '../../../test/servers/kafka-jars.ts'
import { runProcess } from '../../../test/servers/process.ts'
import { Report } from '../src/config/report.ts'
import { Settings } from '../src/config/settings.ts'
import { ANY_SINK } from '../src/connector-classes.ts'
import { readConverter } from '../src/converters/read.ts'
import { NO_DATA } from '../src/data/schema.ts'
import { applyTransforms, readTransforms } from '../src/transforms/chain.ts'
import { DEBEZIUM_CASES, debeziumClasspath } from './debezium-cases.ts'
import { CASES as KAFKA_CASES } from './kafka-cases.ts'

const CASES = { ...KAFKA_CASES, ...DEBEZIUM_CASES }
const ORACLE = fileURLToPath(new URL('ConnectOracle.java', import.meta.url))

function ours({ config, output, key, value, headers, ...place }) {
  const settings = new Settings(new Report(new Map(Object.entries(config))))
  const [keys, values] = [readConverter(settings, 'key'), readConverter(settings, 'value')]
  const steps = readTransforms(settings, ANY_SINK)
  settings.report.checkUnknown()
  settings.report.check('the case')
  const writer = readConverter(new Settings(new Report(new Map(Object.entries(output)))), 'value').serde
  const read = ({ serde }, text, part) => (text === null ? NO_DATA : serde.decode(Buffer.from(text), { part }))
  const write = (data) => (data.value === null ? null : writer.encode(data, { topic: '', part: 'value' }))
  try {
    const record = applyTransforms(steps, {
      ...place,
      key: read(keys, key, 'key'),
      value: read(values, value, 'value'),
      headers: headers.map(([name, text]) => [name, Buffer.from(text)]),
    })
    if (!record) return { dropped: true }
    const texts = record.headers.map(([name, bytes]) => [name, String(bytes)])
    return { topic: record.topic, key: write(record.key), value: write(record.value), headers: texts }
  } catch (error) {
    if (!error.code?.startsWith('MR_')) throw error
    return { error: error.message }
  }
}

/** JSON is compared by what it says: Java orders a schemaless object by its hashes, and prints floats its own way. */
function agree({ config }, ...results) {
  const round = { float32: Math.fround, float64: Number }[config['transforms.t.spec']?.replace('x:', '')]
  const parse = (text) =>
    round ? JSON.parse(text, (_, it) => (typeof it === 'number' ? round(it) : it)) : parseJson(text)
  const parsed = (text) => (/^[[{\d-]/.test(text) ? parse(text) : text)
  const [kafka, millrace] = results.map(({ error, key, value, ...rest }) =>
    error ? 'fails' : { ...rest, key: parsed(key), value: parsed(value) },
  )
  return isDeepStrictEqual(kafka, millrace)
}

const onlyKafkaFails = (reason: RegExp) => (result) => reason.test(result.kafka.error) && !result.millrace.error

/** The manual lists each of these. */
const DIFFERENCES = {
  'a null passes through': (result) =>
    /^null$|"payload":null}$|"x":null}}$/.test(result.each.value) &&
    onlyKafkaFails(/mask fields|non-struct|known timestamp type|Schema required/)(result),
  'a whole value of a logical type can be cast': onlyKafkaFails(/Invalid type for (Decimal|Date|Time)/),
  'a decimal can be masked': onlyKafkaFails(/mismatching scale/),
  'a schemaless date can be written': onlyKafkaFails(/java.util.Date does not have corresponding schema type/),
  'a time past the range of a Date is refused': ({ kafka, millrace }) =>
    !kafka.error && /must be a timestamp.* got -?\d{16,}n/.test(millrace.error),
}

describeWith(['kafka'], "Apache Kafka's and Debezium's own converters and transforms", () => {
  const all = Object.values(CASES).flat()
  let outcomes

  beforeAll(async () => {
    const input = all.map((each) => `${JSON.stringify(each)}\n`).join('')
    const flags = [...QUICK_JVM, '-Duser.language=en', '-Duser.country=US']
    const lines = await runProcess(
      'java',
      [...flags, '-cp', `${kafkaClasspath}:${await debeziumClasspath()}`, ORACLE],
      { input },
    )
    const answers = lines.trim().split('\n')
    expect(answers).toHaveLength(all.length)
    outcomes = new Map(all.map((each, at) => [each, { each, kafka: JSON.parse(answers[at]), millrace: ours(each) }]))
  })

  it.each(Object.keys(CASES))('agree on %s', (name) => {
    const results = CASES[name].map((each) => outcomes.get(each))
    const differing = results.filter(({ each, kafka, millrace }) => !agree(each, kafka, millrace))
    expect(differing.filter((result) => !Object.values(DIFFERENCES).some((explains) => explains(result)))).toEqual([])
    expect(results.some(({ kafka, millrace }) => !kafka.error && !millrace.error)).toBe(true)
  })

  it.each(Object.keys(DIFFERENCES))('differ where %s', (name) => {
    expect([...outcomes.values()].some(DIFFERENCES[name])).toBe(true)
  })
})
