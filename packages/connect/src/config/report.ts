import { suggest } from '@millrace/core'
import { distance } from 'fastest-levenshtein'
import { badConfig, type Entries } from './read.ts'
import { SECRET_KEY } from './secrets.ts'

/** A key this close to one that matters is taken for a slip of the hand. */
const TYPO_DISTANCE = 2
const LOOKS_LIKE_KEY = /^[a-z][a-z\d_-]*(?:\.[\w-]+)+$/
const MAY_HOLD_SECRET = /url|query/i

/** What reading a config has found: the keys that were asked for, its problems, and its likely mistakes. */
export class Report {
  readonly asked = new Set<string>()
  /** The keys that were asked for only to be passed over. */
  readonly idle = new Set<string>()
  readonly warnings: string[] = []
  private readonly byKey = new Map<string, string>()

  constructor(
    readonly entries: Entries,
    private readonly provided: readonly string[] = [],
    private readonly general: readonly string[] = [],
  ) {}

  get failed(): boolean {
    return this.byKey.size + this.general.length > 0
  }

  /** A key's first problem is kept, since the others tend to follow from it. */
  problem(key: string, text: string): void {
    if (!this.byKey.has(key)) this.byKey.set(key, text)
  }

  /** `, got "x"`, unless the value may be a secret. */
  got(key: string): string {
    const value = this.entries.get(key) ?? ''
    return SECRET_KEY.test(key) || MAY_HOLD_SECRET.test(key) ? '' : `, got ${JSON.stringify(this.hidden(value))}`
  }

  /** Connect passes over a key that it does not know, so that is a warning, unless it misspells a key that matters. */
  checkUnknown(): void {
    const missing = [...this.asked].filter((key) => !this.entries.has(key) && !this.idle.has(key))
    for (const [key, value] of this.entries) {
      if (this.asked.has(key)) continue
      const meant = missing.find((known) => distance(known, key.toLowerCase()) <= TYPO_DISTANCE)
      if (meant) this.problem(key, `it is not a key of this connector. Did you mean "${meant}"?`)
      else if (key.startsWith('millrace.'))
        this.problem(key, `it is not a key of this connector.${suggest(key, missing)}`)
      // A value that was broken onto its own line reads as a key, and may be a password.
      else if (value === '' && !LOOKS_LIKE_KEY.test(key))
        this.problem('(a line)', 'it has no value, and is no known key.')
      else this.warnings.push(`${key}: it is not a key of this connector, and has no effect.${suggest(key, missing)}`)
    }
  }

  /** Throws `MR_CONFIG` with every problem. */
  check(source: string): void {
    if (!this.failed) return
    const lines = [...this.general, ...[...this.byKey].map(([key, text]) => `${key}: ${this.hidden(text)}`)]
    const count = lines.length === 1 ? 'a problem' : `${lines.length} problems`
    throw badConfig(`${source} has ${count}:${lines.map((line) => `\n  ${line}`).join('')}`)
  }

  private hidden(text: string): string {
    const secrets = [...this.entries].filter(([key]) => SECRET_KEY.test(key)).map(([, value]) => value)
    return [...secrets, ...this.provided]
      .map((secret) => secret.trim())
      .filter((secret) => secret.length >= 4)
      .reduce((rest, secret) => rest.replaceAll(secret, '***'), text)
  }
}
