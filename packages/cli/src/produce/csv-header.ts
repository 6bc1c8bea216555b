import { show } from '@millrace/core'
import { type Row, SEPARATORS } from './csv-rows.ts'
import { badLine, type Notify } from './item.ts'

export interface HeaderOptions {
  /** The line that holds the column names. */
  readonly headerLine?: number | undefined
  /** The column names of a file that has none. */
  readonly columns?: readonly string[] | undefined
}

export interface Header {
  /** An empty name stands for a column that must hold nothing. */
  readonly names: readonly string[]
  /** The data starts after this line. */
  readonly line: number
}

/** How many cells a row has up to its last filled one. */
export const extentOf = ({ cells }: Row): number => cells.findLastIndex((cell) => cell !== '') + 1

const HELP =
  'Name the line of the column names with --header-line N or, if there is none, give them with --columns a,b. If the cells are cut wrongly, pass --separator.'

/** The number that occurs most often, or the greatest of equals. */
function commonest(numbers: readonly number[]): number {
  const times = (number: number) => numbers.filter((other) => other === number).length
  return [...new Set(numbers)].sort((a, b) => times(b) - times(a) || b - a)[0] ?? 0
}

/** The first row that is not a title, a comment or part of a block of details with an empty row below it. */
function firstOfTable(head: readonly Row[]): Row | undefined {
  const filled = head.filter((row) => extentOf(row) > 0)
  const width = commonest(filled.map(({ cells }) => cells.length))
  const widest = Math.min(width, Math.max(...filled.map(extentOf)))
  const firstFull = head.findIndex((row) => extentOf(row) >= widest)
  const gap = head.findLastIndex((row, index) => index < firstFull && extentOf(row) === 0)
  return head.slice(gap + 1).find((row) => {
    const extent = extentOf(row)
    return extent > 0 && (extent >= widest || (extent > 1 && !/^#|:$/.test(row.cells[0]!)))
  })
}

function checkDistinct(names: readonly string[], line: number): void {
  const seen = new Set<string>()
  for (const name of names) {
    if (name && seen.has(name)) throw badLine(line, `two columns are named ${show(name)}. Rename one. ${HELP}`)
    seen.add(name)
  }
}

/** Finds the column names among the first rows, and tells of what it passes over. */
export function findHeader(head: readonly Row[], options: HeaderOptions, notify: Notify): Header {
  const { columns, headerLine } = options
  if (columns) {
    checkDistinct(columns, 1)
    return { names: columns, line: headerLine ?? 0 }
  }
  const row = headerLine ? head.find(({ line }) => line === headerLine) : firstOfTable(head)
  if (headerLine && !(row && extentOf(row) > 0)) throw badLine(headerLine, 'there are no column names here.')
  if (!row) return { names: [], line: 0 }
  const names = row.cells.slice(0, extentOf(row)).map((name) => name.trim())
  if (!headerLine) {
    // Years are common as names, though hardly of the first column.
    const number = names.find((name, at) => /^-?\d[\d.,:/-]*$/.test(name) && !(at > 0 && /^(19|20)\d\d/.test(name)))
    if (number) throw badLine(row.line, `${show(number)} looks like data, not like a column name. ${HELP}`)
    const above = head.filter((other) => other.line < row.line && extentOf(other) > 0)
    if (above[0]) {
      const title = show(above[0].cells.filter(Boolean).join(' '))
      notify(`The column names are on line ${row.line}. What stands above them (${title}) is left out.`)
    }
  }
  // Data frames are saved with an index that has no name.
  if (names[0] === '' && head.some((other) => other.line > row.line && other.cells[0])) {
    names[0] = 'column1'
    notify('The first column has no name, and is called "column1".')
  }
  checkDistinct(names, row.line)
  return { names, line: row.line }
}

/** Refuses a guessed separator that leaves names in one cell, where they pass for a title or for the only column. */
export function checkSeparator(head: readonly Row[], header: Header, guess: string): void {
  for (const { cells, line } of head.filter((row) => row.line <= header.line && row.cells.length === 1)) {
    const text = line < header.line ? cells[0]!.replace(/[;,|] /g, '') : cells[0]!
    const other = SEPARATORS.find((each) => each !== guess && text.includes(each))
    if (other) throw badLine(line, `the separator may be ${show(other)} or ${show(guess)}. Name it with --separator.`)
  }
}

/** Refuses a row whose cells cannot be matched to the names. */
export function checkRow(row: Row, { names, line }: Header): void {
  const { cells } = row
  if (cells.length < names.length || (cells.length > names.length && extentOf(row) > names.length)) {
    const help =
      cells.length < names.length
        ? 'Complete or remove the row, or pass --separator if that was guessed wrongly.'
        : 'Quote any cell that holds the separator, or pass --separator or --header-line if either was guessed wrongly.'
    const header = line > 0 ? `line ${line} names` : '--columns names'
    throw badLine(row.line, `the row has ${cells.length} cells, but ${header} ${names.length} columns. ${help}`)
  }
  const unnamed = names.findIndex((name, at) => name === '' && cells[at] !== '')
  if (unnamed >= 0) throw badLine(row.line, `column ${unnamed + 1} has a value, but no name on line ${line}. ${HELP}`)
}
