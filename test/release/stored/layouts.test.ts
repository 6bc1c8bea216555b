// What a sample of one partition cannot show. These values are stored data: never edit one.
import { keyId } from '@millrace/core'
import { defineOperator, topology } from 'millrace'
import { testDriver } from 'millrace/testing'
import { expect, test } from 'vitest'

/** Where a repartition of 97 partitions puts each key. */
async function partitionsOf(keys) {
  const app = topology('keys')
  const arrivals = app
    .stream('indexes')
    .keyBy((index) => keys[index])
    .pipe(defineOperator('where', (context) => (index) => context.emit([index, context.partition])))
  const driver = await testDriver(app, { partitions: 97 })
  const found = driver.collect(arrivals)
  await driver.send(
    'indexes',
    keys.map((_, value) => ({ key: null, value })),
  )
  await driver.close()
  return new Map(found.map(({ value }) => value))
}

test('keys of every type keep their ids and their partitions', async () => {
  const keys = ['ann', '\0ann', 42, -1.5, 7n, true, new Date(0), [1, 'a'], { b: 1, a: [null] }, Buffer.from('ab')]
  const partitions = await partitionsOf(keys)
  expect(keys.map((key, index) => `${partitions.get(index)} ${JSON.stringify(keyId(key))}`)).toMatchInlineSnapshot(`
    [
      "31 "ann"",
      "88 "\\u0000s\\u0000ann"",
      "11 "\\u0000#42"",
      "73 "\\u0000#-1.5"",
      "71 "\\u0000#[\\"i\\",\\"7\\"]"",
      "91 "\\u0000#true"",
      "7 "\\u0000#[\\"d\\",0]"",
      "68 "\\u0000#[\\"a\\",1,\\"a\\"]"",
      "93 "\\u0000#{\\"a\\":[\\"a\\",null],\\"b\\":1}"",
      "78 "\\u0000#[\\"b\\",\\"YWI=\\"]"",
    ]
  `)
})
