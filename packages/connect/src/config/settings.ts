import { reasonOf, suggest } from '@millrace/core'
import type { Report } from './report.ts'

/** Keys parted by white space. */
export const words = (text: string): string[] => text.trim().split(/\s+/)

/**
 * Typed access to the keys under one prefix. A wrong value is reported and the default stands in, so that reading
 * goes on and one run finds every problem. A key that is never asked for counts as unknown.
 */
export class Settings {
  constructor(
    readonly report: Report,
    private readonly prefix = '',
  ) {}

  under(prefix: string): Settings {
    return new Settings(this.report, `${this.prefix}${prefix}.`)
  }

  /** Every key that is given under this prefix, without it. */
  keys(): string[] {
    return [...this.report.entries.keys()]
      .filter((key) => key.startsWith(this.prefix))
      .map((key) => key.slice(this.prefix.length))
  }

  problem(key: string, text: string): undefined {
    this.report.problem(this.prefix + key, text)
  }

  mustBe(key: string, expected: string, help = ''): undefined {
    this.problem(key, `it must be ${expected}${this.report.got(this.prefix + key)}.${help}`)
  }

  warn(key: string, text: string): void {
    this.report.warnings.push(`${this.prefix}${key}: ${text}`)
  }

  /** The value with its white space. */
  exact(key: string): string | undefined {
    this.report.asked.add(this.prefix + key)
    this.report.idle.delete(this.prefix + key)
    return this.report.entries.get(this.prefix + key)
  }

  /** Trimmed, as Connect reads it. A blank value counts as none. */
  text(key: string): string | undefined {
    return this.exact(key)?.trim() || undefined
  }

  /** The key to read of a setting that also has an older name. */
  either(key: string, older: string): string {
    this.ignore([older])
    return !this.text(key) && this.report.entries.has(this.prefix + older) ? older : key
  }

  required(key: string, when = ''): string {
    return this.text(key) ?? this.problem(key, `it is required${when && ` ${when}`}.`) ?? ''
  }

  flag(key: string, fallback: boolean): boolean {
    return this.choice(key, ['true', 'false'], fallback ? 'true' : 'false') === 'true'
  }

  integer(key: string, least: number, most = Number.MAX_SAFE_INTEGER): number | undefined {
    const text = this.text(key)
    if (text === undefined) return undefined
    if (/^[+-]?\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`
    return this.mustBe(key, `a whole number ${range}`)
  }

  list(key: string): string[] {
    return (this.text(key) ?? '').split(/\s*,\s*/).filter(Boolean)
  }

  /** One of `choices`, in any case. With no `fallback` it is required. */
  choice<const T extends string>(key: string, choices: readonly T[], fallback?: NoInfer<T>): T {
    const text = fallback === undefined ? this.required(key) : (this.text(key) ?? fallback)
    const found = choices.find((choice) => choice.toLowerCase() === text.toLowerCase())
    if (found === undefined) this.mustBe(key, `one of ${choices.join(', ')}`)
    return found ?? fallback ?? choices[0]!
  }

  /** The short name of a Java class, which may be given in full or by that name. */
  className<T extends string>(key: string, classes: Readonly<Record<T, string>>, help = ''): T | undefined {
    const text = this.text(key)
    if (text === undefined) return undefined
    const names = Object.keys(classes) as T[]
    const found = names.find((name) => text === name || text === `${classes[name]}.${name}`)
    if (found) return found
    const near = suggest(text.slice(text.lastIndexOf('.') + 1), names)
    const advice = near.replace(/"(.*)"/, (_, name: T) => `"${classes[name]}.${name}"`)
    return this.problem(key, `this class is not supported${this.report.got(this.prefix + key)}.${advice || help}`)
  }

  /** What `parse` makes of the value. What it throws is the key's problem. */
  parsed<T>(key: string, parse: (text: string) => T): T | undefined {
    const text = this.text(key)
    return text === undefined ? undefined : this.attempt(key, () => parse(text))
  }

  attempt<T>(key: string, make: () => T): T | undefined {
    try {
      return make()
    } catch (error) {
      return this.problem(key, reasonOf(error))
    }
  }

  /** Accepts keys that have no effect here. */
  ignore(keys: readonly string[]): void {
    for (const key of keys) {
      if (!this.report.asked.has(this.prefix + key)) this.report.idle.add(this.prefix + key)
      this.report.asked.add(this.prefix + key)
    }
  }

  /** Refuses a key that would change the output, unless it has one of the `harmless` values. */
  refuse(key: string, advice: string, ...harmless: string[]): void {
    const text = this.text(key)?.toLowerCase()
    if (text === undefined || harmless.some((value) => value.toLowerCase() === text)) return
    this.problem(key, `${harmless[0] ? `only ${harmless[0]} is` : 'it is not'} supported. ${advice}`.trim())
  }
}
