// Debezium's ByLogicalTableRouter, which gives the changes of several tables, such as shards, one topic name.
import type { Settings } from '../config/settings.ts'
import { isEnvelope } from '../data/debezium.ts'
import { perSchema, type Schema, struct } from '../data/schema.ts'
import { replacer, wholeMatch } from '../java/regex.ts'
import { fieldsOf, type Transform } from './transform.ts'

function readRenaming(settings: Settings, prefix: string) {
  const regex = settings.parsed(`${prefix}.regex`, wholeMatch)
  const key = `${prefix}.replacement`
  const replacement = regex ? settings.required(key, `with ${prefix}.regex`) : settings.text(key)
  const rename = regex && settings.attempt(key, () => replacer(regex, replacement!))
  return (topic: string) => (rename && regex.test(topic) ? rename(topic) : undefined)
}

const hex = (character: string) => character.charCodeAt(0).toString(16).padStart(4, '0')

/** A leading digit keeps its place behind the replacement, and any other character gives way to it. */
const ADJUSTERS = {
  none: (name: string) => name,
  avro: (name: string) => name.replace(/^[^A-Za-z_]|[^\w.]/g, (it) => (/\d/.test(it) ? `_${it}` : '_')),
  avro_unicode: (name: string) => name.replace(/^[^A-Za-z]|[^A-Za-z\d.]/g, (it) => `_u${hex(it)}`),
}

export function byLogicalTableRouter(settings: Settings): Transform {
  settings.required('topic.regex')
  const topicOf = readRenaming(settings, 'topic')
  const identifierOf = readRenaming(settings, 'key.field')
  const unique = settings.flag('key.enforce.uniqueness', true)
  const identifier = settings.text('key.field.name') ?? '__dbz__physicalTableIdentifier'
  const adjust = ADJUSTERS[settings.choice('schema.name.adjustment.mode', ['none', 'avro', 'avro_unicode'], 'none')]
  settings.ignore(['logical.table.cache.size'])

  const renamers = new Map<string, Record<'key' | 'envelope', (schema: Schema) => Schema>>()
  function renamerFor(topic: string) {
    const added = unique ? [{ type: 'string', optional: false, field: identifier } as const] : []
    const known = renamers.get(topic) ?? {
      key: perSchema((schema) => struct([...schema.fields!, ...added], { ...schema, name: adjust(`${topic}.Key`) })),
      envelope: perSchema((schema) => ({
        ...schema,
        name: adjust(`${topic}.Envelope`),
        fields: schema.fields!.map((it) =>
          it.field === 'before' || it.field === 'after' ? { ...it, name: adjust(`${topic}.Value`) } : it,
        ),
      })),
    }
    renamers.set(topic, known)
    return known
  }

  return (record) => {
    const topic = topicOf(record.topic)
    if (!topic) return record
    const renamer = renamerFor(topic)
    let { key, value } = record
    if (key.value !== null) {
      const added = unique ? { [identifier]: identifierOf(record.topic) ?? record.topic } : {}
      key = { value: { ...fieldsOf(key, false), ...added }, schema: key.schema && renamer.key(key.schema) }
    }
    if (value.value !== null && isEnvelope(value)) value = { ...value, schema: renamer.envelope(value.schema!) }
    return { ...record, topic, key, value }
  }
}
