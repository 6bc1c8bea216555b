import type { Entries } from './read.ts'

const HIDDEN = '***'

export const SECRET_KEY =
  /pass|pwd|secret|token|jaas|credential|user\.info|(?:customer|keystore|private|api|access)[._-]?key|^iceberg\.(?:hadoop\.|catalog\.(?:header\.|s3\.sse\.key))/i

/** A password inside a URL, a connection string or a query. */
const INLINE_SECRETS = [/(?<=\/\/[^/@\s:]*:)\S*(?=@)/g, /(?<=(?:pass(?:word|wd)?|pwd|secret|token)\s*=\s*)[^&]*/gi]

const isReference = (value: string) => /^\$\{[^}]*:[^}]*\}$/.test(value.trim())

/** The keys as they were written, fit to be shown. An unknown key may hold anything, so its value is hidden too. */
export function withoutSecrets(entries: Entries, known: ReadonlySet<string>): Record<string, string> {
  const shown = (key: string, value: string) => {
    if (isReference(value)) return value
    if (SECRET_KEY.test(key) || !known.has(key)) return HIDDEN
    return INLINE_SECRETS.reduce((text, secret) => text.replace(secret, HIDDEN), value)
  }
  return Object.fromEntries([...entries].map(([key, value]) => [key, shown(key, value)]))
}
