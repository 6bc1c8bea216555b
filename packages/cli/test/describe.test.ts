import { expect, test } from 'vitest'
import { millrace, project } from '../../../test/support/cli.ts'

const COPY = `const app = topology('copy'); app.stream('in').to(topic('out'))`
const cwd = project({
  'shop.ts': `\ufeffimport { rolling, topic, topology } from 'millrace'
    import { jsonLines, s3 } from 'millrace/s3'
    import { Size } from '@/size.js'
    const app = topology('shop')
    const { large, rest } = app.stream<number>('orders').branch({ large: (n) => n > Size.Large })
    large.window(rolling({ flushSize: await 10 })).to(s3('file:<"lake">', { name: 'lake', format: jsonLines() }))
    rest.groupBy(String).count('sizes').toStream().to(topic('sizes'))
    export default app`,
  'lib/size.ts': 'export enum Size { Large = 100 }',
  'tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
  'named.ts': `import { topic, topology } from 'millrace'; ${COPY}; export { app }`,
  'module.mjs': `import { topic, topology } from 'millrace'; ${COPY}; export default app`,
  'common.cjs': `const { topic, topology } = require('millrace'); ${COPY}; module.exports = app`,
  'nothing.ts': 'export const answer = 42',
  'syntax.ts': 'const = 1',
  'option.ts': `import { rolling } from 'millrace'\nrolling({ flushSzie: 1 })`,
  'table.ts': `import { topic, topology } from 'millrace'\ntopology('t').table('in').to(topic('out'))`,
  'import.ts': `import { parquet } from 'millrace'\nparquet()`,
  'subpath.ts': `import 'millrace/sql'`,
  'notes.txt': '',
  'sink.json': JSON.stringify({
    name: 'archive',
    config: {
      'connector.class': 'io.confluent.connect.jdbc.JdbcSinkConnector',
      'connection.url': 'jdbc:sqlite:shop.db',
      topics: 'orders',
      'key.converter': 'org.apache.kafka.connect.storage.StringConverter',
      'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
    },
  }),
})
const cli = (line) => millrace(line.split(' '), { cwd })

test('describe draws a topology as a tree, and as Mermaid', async () => {
  expect((await cli('describe shop.ts')).stdout).toMatchInlineSnapshot(`
    "shop

    orders (topic)
    └─ branch
       ├─ large: shop-lake-feed (internal topic)
       │  └─ lake (<"lake">/ as .jsonl)
       │       window: rolls on flushSize (10 records)
       └─ rest: keyBy
          └─ shop-sizes-repartition (repartition)
             └─ sizes (count)
                └─ toStream
                   └─ topic-sizes (topic sizes)

    Stages, each of which commits by itself:
      orders (exactly once): orders, branch, keyBy
      shop-sizes-repartition (exactly once): shop-sizes-repartition, sizes, toStream, topic-sizes
      lake (exactly once): shop-lake-feed, lake
    "
  `)
  expect((await cli('describe shop.ts --format mermaid')).stdout).toMatchInlineSnapshot(`
    "flowchart LR
      n0(["orders<br>topic"])
      n1["branch"]
      t1(["shop-lake-feed<br>internal topic"])
      n2[["lake<br>#60;#34;lake#34;#62;/ as .jsonl<br>rolls on flushSize (10 records)"]]
      n3["keyBy"]
      t0(["shop-sizes-repartition<br>repartition"])
      n4[("sizes<br>count")]
      n5["toStream"]
      n6[["topic-sizes<br>topic sizes"]]
      n0 --> n1
      n1 -->|"large"| t1
      t1 --> n2
      n1 -->|"rest"| n3
      n3 --> t0
      t0 --> n4
      n4 --> n5
      n5 --> n6
    "
  `)
})

test.each(['named.ts', 'module.mjs', 'common.cjs'])('%s loads', async (file) => {
  const { stdout, stderr } = await cli(`describe ${file} --format json`)
  expect([stderr, JSON.parse(stdout).app]).toEqual(['', 'copy'])
})

test('a Kafka Connect config loads', async () => {
  const { nodes } = JSON.parse((await cli('describe sink.json --format json')).stdout)
  expect([nodes[0].label, nodes.at(-1).kind]).toEqual(['orders', 'sink'])
})

test.each([
  ['run absent.ts', /^MR_LOAD: there is no file absent\.ts/],
  ['run notes.txt', /^MR_LOAD: notes\.txt is neither a topology/],
  ['run nothing.ts', /^MR_LOAD: nothing\.ts exports no topology\. End it with "export default app"/],
  ['run syntax.ts', /^MR_LOAD: syntax\.ts failed to load: .*syntax\.ts:1:6/s],
  ['run table.ts', /^MR_LOAD: table\.ts failed to load: .*A table needs \.toStream\(\)/],
  ['run import.ts', /^MR_LOAD: .*its import "parquet" is no function.*millrace\/s3/],
  ['run subpath.ts', /^MR_LOAD: .*there is no module "millrace\/sql".*millrace\/jdbc/],
  ['run option.ts', /^MR_OPTION: .*Did you mean "flushSize"\?\n +at .*option\.ts:2/],
  ['run named.ts', /^MR_TOPIC_MISSING: .*"in"/m],
  ['run named.ts --port 99999', /from 0 to 65535/],
  ['run named.ts --port 0 --host 0.0.0.0', /^MR_ADMIN_TOKEN/],
  ['run named.ts --config absent.properties', /^MR_CONFIG: cannot read absent\.properties: there is no such file/],
  ['reset named.ts --to yesterday', /^MR_OPTION: --to must be earliest, latest, an offset/],
  ['flsh', /Did you mean flush\?/],
])('%s fails with the cause', async (line, stderr) => {
  expect(await cli(line)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(stderr) })
})
