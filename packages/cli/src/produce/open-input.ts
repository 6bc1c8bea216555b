import { randomUUID } from 'node:crypto'
import { type FileHandle, open, unlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { MillraceError } from '@millrace/core'
import type { CsvOptions } from './csv-items.ts'
import { decode, ENCODING_HELP } from './decode.ts'
import { badLine, type Item, type Notify } from './item.ts'
import { jsonItems } from './json-items.ts'
import { isJson } from './json-text.ts'
import { atLeast, peek } from './peek.ts'

export interface InputOptions extends CsvOptions {
  readonly encoding?: string | undefined
  readonly input: AsyncIterable<Buffer>
  /** Reads the same bytes again, where that is possible, so that they can all be checked before any is written. */
  readonly reread?: (() => AsyncIterable<Buffer>) | undefined
  /** The file's name, for its extension and for messages. */
  readonly name?: string | undefined
  /** `json` takes the items out of an array; `jsonl` takes an array as one value. */
  readonly format?: 'json' | 'jsonl' | 'csv' | undefined
  readonly envelope?: boolean | undefined
}

export interface Input {
  readonly items: AsyncIterable<Item[]>
  readonly again: (() => AsyncIterable<Item[]>) | undefined
  close(): Promise<void>
}

const SAMPLE = 65_536

/** A live pipe must not be kept waiting for more than the format needs. */
const tellsFormat = (head: readonly string[]): boolean =>
  atLeast(SAMPLE)(head) || /^(?:\{|\[.*[\r\n]\s*\S|[^[].*[\r\n])/.test(head.join('').trimStart())

function layoutOf(text: string, { format, name = '', envelope }: InputOptions): 'values' | 'array' | 'csv' {
  if (/^.*\0/.test(text)) throw badLine(1, `this is not text. ${ENCODING_HELP}`)
  if (format === 'csv' || (!format && /\.[ct]sv$/i.test(name))) return 'csv'
  if (format === 'jsonl' || text === '') return 'values'
  const [, first = '', rest = ''] = /^([^\r\n]*)\s*(.*)$/s.exec(text)!
  if (text[0] === '[') return !format && rest !== '' && isJson(first) ? 'values' : 'array'
  if (format || envelope || /\.(?:jsonl?|ndjson)$/i.test(name) || text[0] === '{' || isJson(first)) return 'values'
  // JSON whose first line is bad must not pass for CSV.
  if (/^(?:\{\s*"|\[\s*\{)/m.test(rest)) return 'values'
  if (/[,;\t|]/.test(text)) return 'csv'
  throw badLine(1, 'this is neither JSON nor CSV with a separator. For CSV of one column, pass --format csv.')
}

/** The bytes of an open file, from its start. It can be read many times at once. */
export async function* chunksOf(file: FileHandle): AsyncGenerator<Buffer> {
  for (let position = 0; ; ) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(SAMPLE), 0, SAMPLE, position)
    if (bytesRead === 0) return
    position += bytesRead
    yield buffer.subarray(0, bytesRead)
  }
}

/** Copies a pipe to a file that has no name, and so cannot be left behind. */
async function spool(input: AsyncIterable<string>): Promise<FileHandle> {
  const path = join(tmpdir(), `millrace-${randomUUID()}`)
  const file = await open(path, 'wx+', 0o600)
  try {
    await unlink(path)
    for await (const chunk of input) await file.appendFile(chunk)
    return file
  } catch (error) {
    await file.close()
    throw error
  }
}

/** Tells the format, and reads the input as items. */
export async function openInput(options: InputOptions, notify: Notify): Promise<Input> {
  const { reread, encoding } = options
  const { head, all } = await peek(decode(options.input, encoding), tellsFormat)
  const layout = layoutOf(head.join('').trimStart(), options)
  const textAgain = reread && (() => decode(reread(), encoding))
  if (layout !== 'csv') {
    const read = (text: AsyncIterable<string>) => jsonItems(text, layout === 'array')
    return { items: read(all), again: textAgain && (() => read(textAgain())), close: async () => {} }
  }
  if (options.envelope) throw new MillraceError('MR_INPUT', 'is CSV, and --envelope needs JSON. Use --key instead.')
  const { scanCsv } = await import('./csv-items.ts')
  const copy = reread ? undefined : await spool(all)
  const close = async () => copy?.close()
  try {
    const again = await scanCsv(textAgain ?? (() => decode(chunksOf(copy!))), options, notify)
    return { items: again(), again, close }
  } catch (error) {
    await close()
    throw error
  }
}
