import { PassThrough, Writable } from 'node:stream'
import iconv from 'iconv-lite'
import { describe, expect, it } from 'vitest'
import { until } from '../../../test/servers/process.ts'
import { consume } from '../src/consume.ts'
import { topicRig } from './topic-rig.ts'

/** Each input is read as a file and as a pipe, whole and a byte at a time. */
async function expectValues(content, expected, options = {}) {
  for (const way of [{}, { step: 1 }, { name: 'input' }, { name: 'input', step: 1 }]) {
    const rig = topicRig()
    await rig.load(content, { ...way, ...options })
    expect(await rig.values(), JSON.stringify(way)).toEqual(expected)
  }
}

async function expectRefusal(content, message, options = {}) {
  const rig = topicRig()
  const error = await rig.load(content, { name: 'input', ...options }).catch((error) => error)
  expect(error.message).toMatch(message)
  expect(error.message).toMatch(/Nothing was written\.$/)
  expect((await rig.log.listTopics()).length === 0 || (await rig.values()).length === 0).toBe(true)
}

describe('produce, from JSON', () => {
  const VALUES = ['{"id":9007199254740993,"n":1.50}', '{"s":"Zoë \\"]},"}']
  it.each([
    ['lines', `${VALUES.join('\n')}\n`],
    ['lines with no last line end', VALUES.join('\n')],
    ['Windows lines with a byte order mark and blank lines', `\ufeff\r\n${VALUES.join('\r\n\r\n')}\r\n`],
    ['UTF-16', Buffer.from(`\ufeff${VALUES.join('\r\n')}`, 'utf16le')],
    ['an array', `[${VALUES.join(', ')}]`],
    ['a pretty array', '[\n  {\n    "id": 9007199254740993,\n    "n": 1.50\n  },\n  {\n "s": "Zoë \\"]},"\n}\n]\n'],
  ])('keeps every digit of %s', (_, content) => expectValues(content, VALUES))

  it('takes an array on each line as one value', () => expectValues('[1,2]\n[3]\n', ['[1,2]', '[3]']))
  it('takes objects that share a line', () => expectValues('{}\n{"a":1}{"a":2}', ['{}', '{"a":1}', '{"a":2}']))
  it('takes plain values', () => expectValues('1\n"two"\ntrue\n', ['1', '"two"', 'true']))
  it('keeps each item of an array as it is written', () => {
    const items = ['"😀\\ud83d\\u00e9"', '-0.10e+2', '{"b": 1, "2": 2}', 'null']
    return expectValues(`[${items.join(' ,')}]`, items)
  })
  it('takes empty input', () => expectValues('', []))

  it.each([
    ['{"a":1}\n{"a":}\n', /input line 2: not valid JSON/],
    ['{"a":"é"}\r\n{"a":"cut\r\n{"a":3}\n', /line 2: not valid JSON at the end of the line. Is the line cut short/],
    ['[{"a":1},\n{"a":2}', /line 2: the JSON ends in the middle/],
    ['[{"a":1},\n]', /line 2: .* Remove the comma before this bracket/],
    ['[1] [2]', /line 1: .* pass --format jsonl/],
    ['{"a":1},\n{"a":2}', /line 1: .* Remove the comma, or put all values in \[ and \]/],
    ['{"a":1}\n// note\n', /line 2: not valid JSON at "\/\/ note". Remove comments/],
    ['1\n2024-10-31\n', /line 2: more text follows the value/],
    [Buffer.from('{"a":1}\n{"a":"caf\xe9"}\n', 'latin1'), /line 2: the text is not utf-8/],
    [Buffer.from('{"a":1}\n', 'utf16le'), /line 1: this is not text.* utf-16le/],
    [Buffer.from('1f8b0800000000', 'hex'), /line 1: .*gzip/],
  ])('refuses %j', (content, message) => expectRefusal(content, message))
})

describe('produce, from CSV', () => {
  const ROWS = ['{"zip":"007","name":"Zoë; Jo, Li","n":1.50,"ok":true}', '{"zip":"123","name":"","n":null,"ok":false}']
  const table = (s, end = '\n') =>
    [`zip${s}name${s}n${s}ok`, `007${s}"Zoë; Jo, Li"${s}1.50${s}TRUE`, `123${s}${s}${s}false`, ''].join(end)

  it.each([
    ['commas', table(',')],
    ['semicolons and Windows line ends', table(';', '\r\n')],
    ['tabs and old Mac line ends', table('\t', '\r')],
    ["Excel's separator line", `sep=|\r\n${table('|', '\r\n')}`],
    ['a title and empty rows', `Orders of May,,,\n,,,\n${table(',')},,,\n\n`],
    ['a title with a comma above semicolons', `Orders, May\n\n${table(';')}`],
    ['UTF-16', Buffer.from(`\ufeff${table('\t')}`, 'utf16le')],
  ])('reads %s, and 007 keeps its column text', (_, content) => expectValues(content, ROWS))

  it('keeps line ends and quotes inside a cell', () =>
    expectValues('a,b\n"x\r\n""y""",9007199254740993\n', ['{"a":"x\\r\\n\\"y\\"","b":9007199254740993}']))

  it.each([
    ['shift_jis', '東京'],
    ['windows-1252', '“5 €”'],
  ])('takes %s when it is named', (encoding, text) =>
    expectValues(iconv.encode(`a,b\n${text},1\n`, encoding), [`{"a":"${text}","b":1}`], { encoding }),
  )

  it('leaves a decimal comma as text and says so, unless it is told', async () => {
    const rig = topicRig()
    await rig.load('a;n\nx;1.234,5\ny;2,5\n')
    expect(await rig.values()).toEqual(['{"a":"x","n":"1.234,5"}', '{"a":"y","n":"2,5"}'])
    expect(rig.notes.at(-1)).toMatch(/"n" stays text, because line 2 has "1.234,5".*--decimal-comma/)
    await expectValues('a;n\nx;1.234,5\n', ['{"a":"x","n":1234.5}'], { decimalComma: true })
  })

  it('follows --columns, --text and --footer', () =>
    expectValues('1,2\nTotal,2\n', ['{"a":"1","b":2}'], { columns: ['a', 'b'], text: ['a'], footer: 1, format: 'csv' }))

  it.each([
    ['a,b\n1,2\n3,4\n5,6,7\n', /line 4: the row has 3 cells/],
    ['a,b\n1,"2\n3,4\n', /line 2: a quoted cell is never closed/],
    ['a,a\n1,2\n', /two columns are named "a"/],
    ['1,2\n3,4\n', /looks like data/],
    ['a,b\nx,2\nTotal,2\n', /line 3: the last row looks like totals/],
    [iconv.encode('a,b\nZoë,1\n', 'windows-1252'), /line 2: the text is not utf-8.*--encoding windows-1252/],
    ['Orders (DE,AT)\na;b;c\n1;2;3\n', /line 1: the separator may be "," or ";". Name it with --separator/],
  ])('refuses %j', (content, message) => expectRefusal(content, message))
})

describe('produce', () => {
  it('takes the key and the time from fields, and partitions as Java does', async () => {
    const rig = topicRig()
    const options = { key: 'user.id', timestamp: 'at', partitions: 12 }
    const result = await rig.load('{"user":{"id":"100:48069"},"at":"2018-02-01T00:00:00Z"}', options)
    expect(result).toEqual({ records: 1, partitions: 12, created: true })
    expect(await rig.records()).toMatchObject([
      { partition: 9, key: Buffer.from('100:48069'), timestamp: 1517443200000 },
    ])
  })

  it('keeps a long key exact', async () => {
    const rig = topicRig()
    await rig.load('{"id":9007199254740993}', { key: 'id' })
    expect(String((await rig.records())[0].key)).toBe('9007199254740993')
  })

  it('names a missing field and a bad time', async () => {
    await expectRefusal('{"userId":1}', /line 1: .*no field "userid" for --key. Did you mean "userId"/, {
      key: 'userid',
    })
    await expectRefusal('{"at":"01/02/2024"}', /line 1: .*01\/02\/2024/, { timestamp: 'at' })
  })

  it('checks all of a large file before it writes any', () =>
    expectRefusal(`${'{"a":1}\n'.repeat(50)}{oops}\n`, /line 51/, { step: 16, transactionBytes: 200 }))

  it('says how far a pipe got, and goes on from there with --skip', async () => {
    const rig = topicRig()
    const lines = Array.from({ length: 9 }, (_, n) => `{"n":${n}}`)
    const small = { step: 8, transactionBytes: 200 }
    const error = await rig.load(lines.with(7, '{oops!}').join('\n'), small).catch((error) => error)
    const skip = Number(/go on with --skip (\d+)/.exec(error.message)[1])
    expect([skip > 0, await rig.values()]).toEqual([true, lines.slice(0, skip)])
    await rig.load(lines.join('\n'), { ...small, skip })
    expect(await rig.values()).toEqual(lines)
  })

  it('writes what a live pipe has given, without waiting for its end', async () => {
    const rig = topicRig()
    const input = new PassThrough()
    const done = rig.load('', { input })
    input.write('{"n":1}\n')
    await until(async () => (await rig.values()).length === 1)
    input.end('{"n":2}\n')
    expect((await done).records).toBe(2)
  })

  it('refuses what the topic cannot take', async () => {
    await expectRefusal(`{"a":"${'x'.repeat(1_100_000)}"}`, /line 1: the record has 1100008 bytes/)
    await expectRefusal('{"value":1,"partition":3}', /there is no partition 3/, { envelope: true, partitions: 2 })
  })
})

describe('consume', () => {
  it('prints the envelopes that produce took', async () => {
    const rig = topicRig()
    const first = '"key":"a","value":{"id":9007199254740993},"timestamp":5,"partition":0'
    const second = '"key":null,"value":null,"timestamp":6,"partition":1'
    await rig.load(`{${first},"headers":[["h","x"],["h","y"]]}\n{${second}}`, { envelope: true })
    expect(await rig.printed()).toBe(
      `{${first},"offset":0,"headers":[["h","x"],["h","y"]]}\n{${second},"offset":0,"headers":[]}\n`,
    )
    expect((await rig.records())[1].value).toBeNull()
  })

  it('prints any bytes so that produce gives them back', async () => {
    const rig = topicRig()
    await rig.log.createTopics([{ name: 'from' }])
    const outbox = rig.log.outbox()
    for (const text of ['', 'null', 'plain', '"quoted"', '\x00\xff', '\x01{"a":1}', '\x01~[1]', '\xef\xbb\xbf1']) {
      const bytes = Buffer.from(text, 'latin1')
      outbox.append('from', 0, bytes, bytes, 7, [
        ['bytes', bytes],
        ['none', null],
      ])
    }
    await (await rig.log.claim('test')).commit({ outboxes: [outbox] })
    await rig.load(await rig.printed('from'), { envelope: true })
    expect(await rig.records()).toEqual(await rig.records('from'))
  })

  it('suggests the topic that was meant', async () => {
    const rig = topicRig()
    await rig.load('1', { topic: 'orders' })
    await expect(rig.printed('order')).rejects.toThrow(/MR_TOPIC_MISSING.*Did you mean "orders"/)
  })

  it('follows new records until it is stopped', async () => {
    const rig = topicRig()
    await rig.load('1')
    const out = new PassThrough({ encoding: 'utf8' })
    const seen = []
    out.on('data', (line) => seen.push(JSON.parse(line).value))
    const stopping = new AbortController()
    const done = consume(rig.log, { topic: 't', follow: true, out, signal: stopping.signal })
    await until(() => seen.length === 1)
    await rig.load('2')
    await until(() => seen.length === 2)
    stopping.abort()
    await done
    expect(seen).toEqual([1, 2])
  })

  it('ends quietly when the reader closes the pipe, but not when the disk is full', async () => {
    const rig = topicRig()
    await rig.load('1')
    const failing = (code) => new Writable({ write: (_, __, done) => done(Object.assign(new Error(code), { code })) })
    await expect(consume(rig.log, { topic: 't', follow: true, out: failing('EPIPE') })).resolves.toBeUndefined()
    await expect(consume(rig.log, { topic: 't', out: failing('ENOSPC') })).rejects.toThrow('ENOSPC')
  })
})
