import { eventTypeOf, hasFields } from '@millrace/formats'
import { type Data, type Schema, sourceOf } from './schema.ts'

/**
 * Whether this is the schema of one of Debezium's envelopes, flattened rows or keys. A null there is the source's NULL,
 * so it never takes the column's default, as it would in Connect.
 */
export const isDebezium = (schema: Schema | undefined): boolean => eventTypeOf(sourceOf(schema))?.isDebezium === true

/** As in Debezium, the name decides. */
export const isEnvelope = ({ schema }: Data): boolean => schema?.name?.endsWith('.Envelope') === true

/** An envelope from a connector with `schemas.enable=false`. */
export const isBareEnvelope = ({ schema, value }: Data): boolean =>
  !schema && hasFields(value) && typeof value.op === 'string' && 'after' in value && hasFields(value.source)
