import type { SinkRecord, SourceSchema } from '@millrace/core'
import type { FileEncoderOptions, FileFormat } from '@millrace/formats'

/** The schema that a file has for some values, and what makes each of them fit it. */
export interface Translation {
  readonly schema: SourceSchema
  convert(value: unknown): unknown
}

/** The format that `make` gives, of translated records. One that has no translation is written as it is. */
export function translatedFiles(
  make: (schema: (record: SinkRecord) => SourceSchema | undefined) => FileFormat,
  translate: (record: SinkRecord, task: FileEncoderOptions['task']) => Translation | undefined,
): FileFormat {
  return {
    ...make(() => undefined),
    async encoder(options) {
      const originals = new WeakMap<SinkRecord, SinkRecord>()
      const translationOf = (record: SinkRecord) =>
        record.value === null ? undefined : translate(originals.get(record) ?? record, options.task)
      const file = await make((record) => translationOf(record)?.schema).encoder(options)
      const encode = file.encode.bind(file)
      file.encode = (record) => {
        const value = translationOf(record)?.convert(record.value) ?? record.value
        if (value === record.value) return encode(record)
        const converted = { ...record, value }
        originals.set(converted, record)
        return encode(converted)
      }
      return file
    },
  }
}
