import { reasonOf, show } from '@millrace/core'
import { JSONParser } from '@streamparser/json'
import { badLine, countLineEnds, type Item, LONGEST_ITEM } from './item.ts'
import { isJson } from './json-text.ts'

/** The parser says where an item's last token starts, but not where it ends. */
const LAST_TOKEN = /[\]}]|"[^"\\]*(?:\\.[^"\\]*)*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/sy

/**
 * Text of the same length and shape. The parser counts bytes, so it gets one for each character. It also reads an
 * object far more slowly than `JSON.parse`, so a valid one that fills a line is emptied.
 */
const forParser = (text: string): string =>
  text
    .replace(/[^\0-\x7f]/g, '?')
    .replace(/(?<=\n)\{.*\}/g, (object) => (isJson(object) ? `${'{'.padEnd(object.length - 1)}}` : object))

/** What to do about the text at which the parser stopped. `before` is what it had read of the item. */
function adviceOn(found: string, before: string, array: boolean): string {
  if (/^[\r\n]/.test(found)) return 'Is the line cut short?'
  if (/^(?:\/[/*]|#|```)/.test(found)) return 'Remove comments and code fences.'
  if (/^(?:NaN|Infinity)/.test(found)) return 'JSON has no such number. Write null, or put it in quotes.'
  if (/^[\]}]/.test(found) && /,\s*$/.test(before)) return 'Remove the comma before this bracket.'
  if (array && /^\s*\]\s*$/.test(before)) return 'If each array is one value, pass --format jsonl.'
  if (!array && found[0] === ',' && !before.trim()) return 'Remove the comma, or put all values in [ and ].'
  return 'Look for a missing comma, quote or bracket, here or just above.'
}

/** The items of one JSON array, or a sequence of values: one a line, or pretty-printed. Each keeps its own text. */
export async function* jsonItems(text: AsyncIterable<string>, array: boolean): AsyncGenerator<Item[]> {
  const parser = new JSONParser({ keepStack: false, ...(array ? { paths: ['$.*'] } : { paths: ['$'], separator: '' }) })
  const items: Item[] = []
  /** The text after the last item, with the offset and the line at which it starts. */
  const rest = { text: '', offset: 0, line: 1 }
  const gap = () => (array && rest.offset === 0 ? /^\s*\[?\s*/ : /^[\s,]*/).exec(rest.text)![0]
  const lineAt = (at: number) => rest.line + countLineEnds(rest.text.slice(0, at))
  let tokenOffset = 0
  let previous = ''

  parser.onToken = ({ offset }) => {
    tokenOffset = offset
  }
  parser.onValue = () => {
    LAST_TOKEN.lastIndex = tokenOffset - rest.offset
    LAST_TOKEN.test(rest.text)
    const [start, end] = [gap().length, LAST_TOKEN.lastIndex]
    const item = { json: rest.text.slice(start, end), line: lineAt(start) }
    // To the parser, 2024-01-31 is a row of numbers. Only objects may share a line.
    if (!array && previous && item.line === rest.line && previous[0]! + item.json[0] !== '{{') {
      throw badLine(item.line, 'more text follows the value. Put one JSON value on each line.')
    }
    items.push(item)
    previous = item.json
    rest.line = item.line + countLineEnds(item.json)
    rest.text = rest.text.slice(end)
    rest.offset += end
  }
  parser.onError = (error) => {
    if (error.name === 'MillraceError') throw error
    if (/ended in/.test(reasonOf(error))) {
      throw badLine(lineAt(gap().length), 'the JSON ends in the middle of a value or an array. Is it cut short?')
    }
    const at = Number(/absolute position "(\d+)"/.exec(reasonOf(error))?.[1] ?? tokenOffset) - rest.offset
    const found = rest.text.slice(at, at + 20)
    const place = /^.+/.test(found) ? show(/^.+/.exec(found)![0]) : 'the end of the line'
    throw badLine(lineAt(at), `not valid JSON at ${place}. ${adviceOn(found, rest.text.slice(0, at), array)}`)
  }

  for await (const chunk of text) {
    rest.text += chunk
    parser.write(forParser(chunk))
    if (rest.text.length > LONGEST_ITEM) {
      throw badLine(lineAt(gap().length), 'the item that starts here is not closed within 64 MB. Is a bracket missing?')
    }
    yield items.splice(0)
  }
  if (!parser.isEnded) parser.end()
  yield items
}
