import { show } from '@millrace/core'

/** JSON's own grammar, so `007`, `+49` and `1,234` are not numbers. The exponent is short, so that `12E4567` is text. */
const NUMBER = /^-?(?:0|[1-9]\d{0,99})(?:\.\d{1,100})?(?:[eE](?:[+-]\d{1,3}|\d{1,2}))?$/
const COMMA_NUMBER = /^-?(?:\d+|[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3})+)(?:,\d+)?$/
const BOOLEAN = /^(?:true|false)$/i
const NEARLY_A_NUMBER = /^[-+$€£]?\s?[\p{Nd}.,．]*\p{Nd}[\p{Nd}.,．'\s]*\s?(?:%|[$€£]|\p{L}{1,3})?$/u

/** A CSV column. It has one type for the whole file, so that `007` keeps `123` text too. */
export class CsvColumn {
  private filled = 0
  private numbers = 0
  private booleans = 0
  private nearly = 0
  private firstText: { cell: string; line: number } | undefined

  constructor(
    readonly name: string,
    private readonly keepText: boolean,
    private readonly decimalComma: boolean,
  ) {}

  observe(cell: string, line: number): void {
    if (cell === '') return
    this.filled++
    if (this.numeral(cell) !== undefined) this.numbers++
    else {
      if (BOOLEAN.test(cell)) this.booleans++
      else if (cell.length < 40 && NEARLY_A_NUMBER.test(cell)) this.nearly++
      this.firstText ??= { cell, line }
    }
  }

  get type(): 'text' | 'number' | 'boolean' | 'empty' {
    if (this.keepText) return 'text'
    if (this.filled === 0) return 'empty'
    if (this.numbers === this.filled) return 'number'
    return this.booleans === this.filled ? 'boolean' : 'text'
  }

  /** Why a column that looks like numbers is text. */
  get warning(): string | undefined {
    if (this.keepText || this.type !== 'text' || (this.numbers + this.nearly) * 2 < this.filled) return undefined
    const { cell, line } = this.firstText!
    const help =
      !this.decimalComma && /,\d+$/.test(cell) ? ' If the comma is a decimal comma, pass --decimal-comma.' : ''
    return `The column ${show(this.name)} stays text, because line ${line} has ${show(cell)}.${help}`
  }

  toJson(cell: string): string {
    const { type } = this
    if (type === 'text') return JSON.stringify(cell)
    if (cell === '') return 'null'
    return type === 'number' ? this.numeral(cell)! : cell.toLowerCase()
  }

  private numeral(cell: string): string | undefined {
    if (this.decimalComma && !COMMA_NUMBER.test(cell)) return undefined
    const numeral = this.decimalComma ? cell.replace(/[^\d,-]/g, '').replace(',', '.') : cell
    return NUMBER.test(numeral) ? numeral : undefined
  }
}
