// The rules that Confluent's registry can attach to a schema. Its own serializers run them, and millrace cannot.
import { MillraceError } from '@millrace/core'

interface Rule {
  readonly name?: string
  readonly type?: string
  readonly mode?: string
  readonly disabled?: boolean
}

/** Migration rules apply only to a reader that asks for another major version, so they are left out. */
export interface RuleSet {
  readonly domainRules?: readonly Rule[] | null
  readonly encodingRules?: readonly Rule[] | null
}

const ENCRYPTION = {
  READ: 'so its values would be read as ciphertext. Read the topic with bytes()',
  WRITE: 'and millrace would write in the clear what it protects. Write to a topic whose schema has no such rule',
}

/** Refuses a schema with a rule that Confluent's serializer, or its deserializer, would run. */
export function checkRules(
  what: string,
  rules: RuleSet | null | undefined,
  mode: 'READ' | 'WRITE',
  skipped: readonly string[] = [],
) {
  const enabled = [...(rules?.domainRules ?? []), ...(rules?.encodingRules ?? [])].filter((rule) => !rule.disabled)
  const encrypting = enabled.find(({ type }) => type?.toUpperCase().startsWith('ENCRYPT'))
  if (encrypting) {
    throw new MillraceError('MR_SCHEMA', `${what} has the encryption rule "${encrypting.name}", ${ENCRYPTION[mode]}.`)
  }
  const rule = enabled.find((it) => (it.mode ?? mode).includes(mode) && !skipped.includes(it.name!))
  if (!rule) return
  const advice = 'Do its work in the topology, and name it in registry.skipRules.'
  throw new MillraceError(
    'MR_SCHEMA',
    `${what} has the ${rule.type} rule "${rule.name}", which millrace cannot run. ${advice}`,
  )
}
