import { Random } from '../../../test/simulation/random.ts'

const KEYS = 'int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string'.split(' ')
const TYPES = [...KEYS, 'double', 'float', 'bytes', 'Color', 'Part', 'Row']
const NAMES = ['a', 'snake_case', 'camelCase', 'constructor', 'toString', 'value', 'length', 'b', 'c', 'd']
const HEADS = ['syntax = "proto3";', 'syntax = "proto3";', 'syntax = "proto2";', 'edition = "2023";']

/** A seeded file with the message `Row`, in each syntax by turns, with every kind of field. */
export function randomProtoFile(seed: number): string {
  const random = new Random(seed)
  const head = HEADS[seed % HEADS.length]!
  const labels = head.includes('proto3') ? ['', 'optional '] : head.includes('proto2') ? ['optional '] : ['']

  function body(): string {
    const numbers = [1, 2, 3, 7, 15, 16, 100, 2047, 2048, 536_870_911]
    const [plain, chosen]: [string[], string[]] = [[], []]
    for (const name of NAMES.filter(() => random.chance(0.7))) {
      const rest = `${name} = ${numbers.splice(random.between(0, numbers.length - 1), 1)[0]};`
      const type = random.pick(TYPES)
      if (random.chance(0.3)) chosen.push(`${type} ${rest}`)
      else if (random.chance(0.25)) plain.push(`map<${random.pick(KEYS)}, ${type}> ${rest}`)
      else plain.push(`${random.pick([...labels, 'repeated '])}${type} ${rest}`)
    }
    return `{ ${plain.join(' ')} ${chosen.length > 0 ? `oneof choice { ${chosen.join(' ')} }` : ''} }`
  }

  const color = 'enum Color { NONE = 0; RED = 5; COLD = -1; }'
  return `${head} package p${seed}; ${color} message Row ${body()} message Part ${body()}`
}
