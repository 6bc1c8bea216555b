// What a sample of one partition cannot show. These values are stored data: never edit one.
import { keyId } from '@millrace/core'
import { expect, test } from 'vitest'
import { partitionOf } from '../../../packages/runtime/src/output/link-writer.ts'

test('keys of every type keep their ids and their partitions', () => {
  const keys = ['ann', '\0ann', 42, -1.5, 7n, true, new Date(0), [1, 'a'], { b: 1, a: [null] }, Buffer.from('ab')]
  expect(
    keys.map((key) => `${partitionOf({ partitions: 97 }, key)} ${JSON.stringify(keyId(key))}`),
  ).toMatchInlineSnapshot(`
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
