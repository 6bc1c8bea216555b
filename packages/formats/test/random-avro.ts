import { Random } from '../../../test/simulation/random.ts'

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'string', 'bytes']

/** A seeded schema that is rich in unions, with few names for fields and symbols so that branches look alike. */
export function randomAvroSchema(seed: number): unknown {
  const random = new Random(seed)
  let names = 0
  const some = <T>(items: T[], least: number) => items.filter((_, at) => at < least || random.chance(0.5))

  function branch(kind: string, depth: number): unknown {
    const name = `n${random.between(0, 1)}.T${names++}`
    if (kind === 'enum') return { type: kind, name, symbols: some(['A', 'B', 'C'], 1) }
    if (kind === 'fixed') return { type: kind, name, size: random.between(1, 2) }
    if (kind === 'array') return { type: kind, items: any(depth - 1) }
    if (kind === 'map') return { type: kind, values: any(depth - 1) }
    if (kind !== 'record') return kind
    return {
      type: kind,
      name,
      fields: some(['a', 'b', 'c'], 0).map((field) => ({ name: field, type: any(depth - 1) })),
    }
  }

  function any(depth: number): unknown {
    const nested = depth > 0 ? ['array', 'map', 'record', 'record', 'record'] : []
    const kinds = [...PRIMITIVES, 'enum', 'enum', 'fixed', 'fixed', ...nested]
    if (random.chance(0.3)) return branch(random.pick(kinds), depth)
    const count = random.between(2, 6)
    return Array.from({ length: count }, () => branch(kinds.splice(random.between(0, kinds.length - 1), 1)[0]!, depth))
  }

  return seed % 4 === 0
    ? any(3)
    : {
        type: 'record',
        name: 'Row',
        fields: [
          { name: 'a', type: any(3) },
          { name: 'b', type: any(2) },
        ],
      }
}
