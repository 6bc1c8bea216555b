// Which branch of the reader's union takes a value. avsc takes the first that could, so a value that was written as
// an int would come out of ["long", "int"] as a long.
import { shortName } from './names.ts'
import type { AvroNode } from './schema.ts'

const PROMOTIONS: Record<string, readonly string[]> = {
  int: ['long', 'float', 'double'],
  long: ['float', 'double'],
  float: ['double'],
  string: ['bytes'],
  bytes: ['string'],
}

const answersTo = (reader: AvroNode, name: string) =>
  [reader.name, ...(reader.aliases ?? [])].some((known) => shortName(known) === shortName(name))

function isSame(writer: AvroNode, reader: AvroNode): boolean {
  if (writer.type !== reader.type || !answersTo(reader, writer.name)) return false
  return (
    writer.type !== 'scalar' || reader.type !== 'scalar' || (writer.base === reader.base && writer.size === reader.size)
  )
}

const isPromoted = (writer: AvroNode, reader: AvroNode) =>
  writer.type === 'scalar' && reader.type === 'scalar' && PROMOTIONS[writer.base]?.includes(reader.base)

/** The reader's type, or the branch of it, that takes what was written. `writer` is not a union. */
export function matchingBranch(writer: AvroNode, reader: AvroNode): AvroNode | undefined {
  if (writer === reader) return reader
  const branches = reader.type === 'union' ? reader.branches : [reader]
  const same = branches.filter((branch) => isSame(writer, branch))
  return same.find(({ name }) => name === writer.name) ?? same[0] ?? branches.find((it) => isPromoted(writer, it))
}
