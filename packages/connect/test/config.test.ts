import { readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { outline, planOf } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { Report } from '../src/config/report.ts'
import { Settings } from '../src/config/settings.ts'
import { loadConnector, openConnector } from '../src/index.ts'
import { jodaFormat } from '../src/java/date-pattern.ts'
import { wholeMatch } from '../src/java/regex.ts'
import { readConnector } from '../src/load.ts'
import { DEBEZIUM_SINK, JDBC, S3, TRANSFORMS, UNWRAP } from './workbench.ts'

const SQL = { ...JDBC, 'connection.url': 'jdbc:postgresql://127.0.0.1:5432/shop' }
const SOURCE = {
  name: 'tables',
  'connector.class': 'JdbcSourceConnector',
  'connection.url': SQL['connection.url'],
  mode: 'bulk',
  'table.whitelist': 'orders',
}
const HOURLY = { ...S3, 'partitioner.class': 'HourlyPartitioner' }
const TIMED = { ...S3, 'partitioner.class': 'TimeBasedPartitioner', 'partition.duration.ms': '1000' }
const AVRO = { 'value.converter': 'AvroConverter', 'value.converter.schema.registry.url': 'http://127.0.0.1:8081' }

function file(name, contents) {
  const path = join(temporaryFolder('config'), name)
  writeFileSync(path, contents)
  return path
}

const refusal = (config, options = {}) =>
  loadConnector(config, options).then(
    () => 'it was accepted',
    (error) => error.message,
  )
const asProperties = (config) =>
  Object.entries(config)
    .map(([key, value]) => `${key} = ${value} \r\n`)
    .join('')
const transform = (type, own = {}) => ({
  transforms: 't',
  'transforms.t.type': `${TRANSFORMS}.${type}`,
  ...Object.fromEntries(Object.entries(own).map(([key, value]) => [`transforms.t.${key}`, value])),
})

describe('a config file', () => {
  const { name, ...config } = S3
  it.each([
    ['a.json', JSON.stringify(S3)],
    ['a.json', `\ufeff${JSON.stringify({ name, config: { ...config, 'flush.size': 100, topics: ['orders'] } })}`],
    ['a.json', JSON.stringify({ name, config: S3, tasks: [{ connector: name, task: 0 }], type: 'sink' })],
    ['a.json', Buffer.from(`\ufeff${JSON.stringify(S3)}`, 'utf16le')],
    ['a.properties', Buffer.from(`# Zürich\n${asProperties(S3)}`, 'latin1')],
    ['lake.properties', asProperties(config)],
  ])('is read in every usual form: %s (%#)', async (name, contents) => {
    const plan = planOf((await loadConnector(file(name, contents))).app)
    expect(plan.settings.takeOverGroup).toBe('connect-lake')
    expect(outline(plan).nodes.at(-1)).toMatchObject({
      detail: 's3://bucket/topics/ as .json',
      window: expect.stringMatching(/flushSize.*100/),
    })
  })

  it('is refused when it is missing, vast or not a config', async () => {
    expect(await refusal(join(temporaryFolder(), 'none.json'))).toMatch(/MR_CONFIG.*no such file/)
    expect(await refusal(file('a.json', ' '.repeat(2 ** 20 + 1)))).toMatch(/larger than 1 MB/)
    expect(await refusal(file('a.json', '[]'))).toMatch(/must be one object/)
  })
})

describe('problems', () => {
  it('are all reported at once, with suggestions', async () => {
    const { 'flush.size': _, ...rest } = S3
    const config = {
      ...rest,
      'flush.szie': '3',
      'parquet.codec': 'lzo',
      timezone: 'PST',
      ...transform('Cast$Vlaue'),
      'tasks.max': {},
    }
    expect((await refusal(config)).split('\n  ')).toEqual([
      'MR_CONFIG: the connector config has 6 problems:',
      'tasks.max: it must be text, a number or a boolean. Keys are flat, with dots.',
      `transforms.t.type: this class is not supported, got "${TRANSFORMS}.Cast$Vlaue". Did you mean "${TRANSFORMS}.Cast$Value"?`,
      `timezone: it must be a time zone such as 'Europe/Berlin', 'UTC' or '+05:30', got "PST".`,
      'flush.size: it is required.',
      'parquet.codec: it must be one of snappy, gzip, zstd, none, uncompressed, got "lzo".',
      'flush.szie: it is not a key of this connector. Did you mean "flush.size"?',
    ])
  })

  it.each([
    ['connector.class', { ...S3, 'connector.class': 'io.debezium.connector.mysql.MySqlConnector' }],
    ['topics.regex', { ...S3, 'topics.regex': '.*' }],
    ['topics.regex', { ...S3, topics: '', 'topics.regex': '\\p{Alpha}+' }],
    ['path.format', { ...TIMED, 'path.format': 'year=YYYY' }],
    ['path.format', { ...TIMED, 'path.format': "'year=YYYY" }],
    ['path.format', TIMED],
    ['partition.field.name', { ...S3, 'partitioner.class': 'FieldPartitioner' }],
    ['partitioner.class', { ...S3, 'partitioner.class': 'com.example.OwnPartitioner' }],
    ['s3.compression.type', { ...S3, 'format.class': 'AvroFormat', 's3.compression.type': 'gzip' }],
    ['value.converter', { ...S3, 'format.class': 'ByteArrayFormat' }],
    ['value.converter', { ...S3, 'value.converter': 'com.example.ThriftConverter' }],
    ['value.converter', { ...S3, 'value.converter.schema.registry.url': 'http://127.0.0.1:8081' }],
    ['value.converter.schema.registry.url', { ...S3, 'value.converter': 'AvroConverter' }],
    ['value.converter.schema.enable', { ...S3, 'value.converter.schema.enable': 'false' }],
    ['behavior.on.null.values', { ...S3, 'behavior.on.null.values': 'write' }],
    ['s3.credentials.provider.class', { ...S3, 's3.credentials.provider.class': 'com.example.Vault' }],
    ['s3.bucket.name', { ...S3, 's3.bucket.name': '../up' }],
    ['topics.dir', { ...S3, 'topics.dir': 'a/../b' }],
    [
      'errors.deadletterqueue.topic.name',
      { ...S3, 'errors.tolerance': 'all', 'errors.deadletterqueue.topic.name': 'orders' },
    ],
    ['pk.mode', { ...SQL, 'insert.mode': 'update' }],
    ['pk.fields', { ...SQL, 'pk.mode': 'kafka', 'pk.fields': 'a' }],
    ['delete.enabled', { ...SQL, 'delete.enabled': 'true' }],
    ['connection.url', { ...SQL, 'connection.url': 'jdbc:oracle:thin:@db:1521/shop' }],
    ['connection.pasword', { ...SQL, 'connection.pasword': 'x' }],
    ['millrace.anything', { ...SQL, 'millrace.anything': 'x' }],
    ['timestamp.fields.list', { ...SQL, 'timestamp.fields.list': 'at' }],
    ['transforms.t.replacement', { ...SQL, ...transform('RegexRouter', { regex: '(.*)', replacement: '$2' }) }],
    ['transforms.t.predicate', { ...SQL, ...transform('Filter', { predicate: 'none' }) }],
    ['transforms.t.spec', { ...SQL, ...transform('Cast$Key', { spec: 'id:long' }) }],
    [
      'producer.override.security.protocol',
      { ...SQL, 'consumer.override.security.protocol': 'SSL', 'producer.override.security.protocol': 'PLAINTEXT' },
    ],
    ['timestamp.column.name', { ...SOURCE, mode: 'timestamp' }],
    ['table.whitelist', { ...SOURCE, query: 'select 1', 'topic.prefix': 'one' }],
    ['transforms.t.type', { ...SOURCE, ...transform('TimestampRouter') }],
  ])('name the key at fault: %s (%#)', async (key, config) => {
    expect(await refusal(config)).toContain(`has a problem:\n  ${key}: `)
  })

  it('never show a password', async () => {
    const env = { SECRET: 'hunter2' }
    const messages = await Promise.all([
      refusal({ ...SQL, 'connection.url': 'jdbc:postgresql://u:hunter2/x@db/shop' }),
      refusal({ ...SQL, 'connection.pasword': 'hunter2' }),
      refusal({ ...SQL, 'insert.mode': `\${env:SECRET}`, 'db.timezone': `\${env:SECRET}` }, { env }),
      refusal({ ...S3, ...AVRO, 'value.converter.basic.auth.user.info': 'hunter2' }),
      refusal({ ...S3, ...AVRO, 'value.converter.schema.registry.url': 'u:hunter2@registry' }),
      refusal({ ...S3, 's3.ssea.name': 'AES256', 's3.sse.customer.key': 'hunter2' }),
      refusal(file('a.json', '{\n"connection.password": hunter2}')),
      refusal(file('a.properties', `${asProperties(SQL)}connection.password=\nhunter2\n`)),
    ])
    expect(messages.filter((message) => !message.startsWith('MR_') || message.includes('hunter2'))).toEqual([])
    const { app } = await loadConnector({ ...SQL, 'connection.url': `${SQL['connection.url']}?password=hunter2` })
    expect(JSON.stringify(outline(planOf(app)))).not.toContain('hunter2')
  })
})

it.each([
  [{ ...S3, 'rotate.interval.ms': '1000' }, ['rotate.interval.ms', 'flush.size']],
  [{ ...HOURLY, 'rotate.schedule.interval.ms': '1000', 'path.format': 'YYYY' }, ['path.format', 'timestamp.extractor']],
  [{ ...HOURLY, 'rotate.schedule.interval.ms': '1000', 'timestamp.extractor': 'Record' }, []],
  [{ ...SQL, 'errors.tolerance': 'all', 'pk.fields': 'id' }, ['errors.tolerance', 'pk.fields']],
  [{ ...SQL, 'errors.deadletterqueue.topic.name': 'dead' }, ['errors.deadletterqueue.topic.name']],
  [{ ...SQL, ...transform('Flatten$Value', { delimiter: '_' }), transforms: '' }, ['transforms']],
  [
    { ...SQL, 'schema.generator.class': 'any', topic: 'orders', 'max.retry': '1' },
    ['schema.generator.class', 'topic', 'max.retry'],
  ],
])('warns of traps (%#)', async (config, keys) => {
  expect((await loadConnector(config)).warnings.map((warning) => warning.split(':')[0])).toEqual(keys)
})

it('fills in the env and file providers, and passes on the client settings', async () => {
  const secrets = file('secrets.properties', 'group=old-group\n')
  const config = {
    ...SQL,
    name: 'orders → db',
    'table.name.format': `copy_\${topic}`,
    'transactional.id': `\${env:STAGE}-\${env:ZONE}`,
    'consumer.override.group.id': `\${file:${secrets}:group}`,
    'consumer.override.auto.offset.reset': 'latest',
    'consumer.override.fetch.max.bytes': '1024',
  }
  const plan = planOf((await loadConnector(config, { env: { STAGE: 'test', ZONE: 'a' } })).app)
  expect(plan.settings).toMatchObject({
    transactionalId: 'test-a',
    takeOverGroup: 'old-group',
    client: { 'fetch.max.bytes': '1024' },
  })
  expect(plan.name).toMatch(/^connect-orders-db-[\da-f]{8}$/)
  expect(plan.nodes[0]).toMatchObject({ from: 'latest' })
  expect(outline(plan).nodes.at(-1).detail).toContain('insert into copy_orders')
  expect(await refusal(config, { env: { STAGE: 'test' } })).toContain(
    'transactional.id: the environment variable ZONE is not set.',
  )
  expect(await refusal({ ...SQL, 'connection.password': `\${vault:db:password}` })).toContain(
    '"vault" is not supported',
  )
})

it("refuses operators that would lose a router's topic", async () => {
  const routed = { ...SQL, ...transform('RegexRouter', { regex: '.*', replacement: 'all' }) }
  expect(await refusal(routed, { through: (stream) => stream.mapAsync(async (it) => it) })).toMatch(
    /"t" \(RegexRouter\) can be followed only by/,
  )
})

it.each([
  ["xxxx-'W'ww-e YY DDD", 'UTC', 'en', '2025-W01-2 24 366'],
  ['YYYY/M/d kk hh a SSS Z ZZ ZZZ', 'Asia/Kolkata', 'en', '2024/12/31 05 05 AM 123 +0530 +05:30 Asia/Kolkata'],
  ["MMMM MMM EEEE EEE 'o''clock'", 'UTC', 'en', "December Dec Tuesday Tue o'clock"],
  ['MMMM EEEE', 'UTC', 'fr', 'décembre mardi'],
  ['MMMM EEEE', 'UTC', 'fr-FR', 'Dec Tue'],
])('prints the path.format %s', (pattern, zone, locale, expected) => {
  expect(jodaFormat(pattern, zone, locale)(Date.parse('2024-12-31T00:05:30.123Z'))).toBe(expected)
})

it.each([
  ['[^.]++.(.*)', 'shop.orders', true],
  ['a++a', 'aaa', false],
  ['\\d*+\\++', '12++', true],
])("reads Java's possessive quantifier in %s", (pattern, text, matches) => {
  expect(wholeMatch(pattern).test(text)).toBe(matches)
})

it('has each key that a connector takes in the manual', () => {
  const manual = readFileSync(new URL('../../../docs/from-connect.md', import.meta.url), 'utf8')
  const keys = [
    S3,
    SQL,
    SOURCE,
    { ...SQL, 'connector.class': DEBEZIUM_SINK, ...UNWRAP },
    { ...SQL, ...AVRO, 'key.converter': 'StringConverter' },
  ].flatMap((config) => {
    const report = new Report(new Map(Object.entries(config)))
    readConnector(new Settings(report))
    return [...report.asked].map((key) => key.replace(/^(?:(?:key|value)\.converter|transforms\.\w+)\./, ''))
  })
  expect(keys.length).toBeGreaterThan(150)
  expect([...new Set(keys)].filter((key) => !manual.includes(`\`${key}\``))).toEqual([])
})

it('fills in the directory provider, under its usual names and one that the config declares', async () => {
  const folder = dirname(file('group', 'old-group\n'))
  const groupBy = async (provider, key = 'group') => {
    const config = {
      ...SQL,
      'config.providers.vault.class': 'org.apache.kafka.common.config.provider.DirectoryConfigProvider',
      'consumer.override.group.id': `\${${provider}:${folder}:${key}}-2`,
    }
    return planOf((await loadConnector(config)).app).settings.takeOverGroup
  }
  for (const provider of ['directory', 'dir', 'vault']) expect(await groupBy(provider)).toBe('old-group-2')
  await expect(groupBy('directory', 'none')).rejects.toThrow(/group\.id: cannot read .*none: there is no such file/)
  await expect(groupBy('directory', '../group')).rejects.toThrow("takes a file's bare name")
})

it.each([
  ['jdbc:mysql://127.0.0.1/shop', 'archive', 'archive.orders'],
  ['jdbc:mysql://127.0.0.1/shop', 'shop', 'orders'],
  ['jdbc:postgresql://127.0.0.1/shop', 'shop', 'orders'],
])('a source at %s with the catalog %s reads %s', async (url, catalog, table) => {
  const config = { ...SOURCE, 'connection.url': url, 'catalog.pattern': catalog, 'table.whitelist': 'orders' }
  const { nodes } = outline(planOf((await loadConnector(config)).app))
  expect(nodes[0].label).toBe(`jdbc-source-${table}`)
})

it('shows a config without its secrets', async () => {
  const config = {
    ...SQL,
    'connection.url': 'jdbc:postgresql://app:hunter2@127.0.0.1/shop?password=hunter2&currentSchema=s',
    'connection.password': 'hunter2',
    'consumer.override.sasl.jaas.config': 'PlainLoginModule required username="u" password="hunter2";',
    'consumer.override.ssl.key.password': `\${env:KEY}`,
    'vendor.auth': 'hunter2',
  }
  expect((await openConnector(config, { env: { KEY: 'hunter2' } }, true)).config).toEqual({
    ...config,
    'connection.url': 'jdbc:postgresql://app:***@127.0.0.1/shop?password=***&currentSchema=s',
    'connection.password': '***',
    'consumer.override.sasl.jaas.config': '***',
    'vendor.auth': '***',
  })
})

it("words the library's advice in a config's keys, and leaves quoted text alone", async () => {
  const { reword } = planOf((await loadConnector(SQL)).app).settings
  expect(
    reword('jdbc: no "autoCreate" in table "t". Set autoCreate: true, or raise timeout. Else set onError on the sink.'),
  ).toBe(
    'no "autoCreate" in table "t". Set auto.create=true, or raise millrace.timeout.ms. Else set errors.tolerance=all.',
  )
})
