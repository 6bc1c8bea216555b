/** Scrambles 32 bits. */
export function mix(number: number): number {
  let bits = Math.imul(number ^ (number >>> 16), 0x85ebca6b)
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
  return (bits ^ (bits >>> 16)) >>> 0
}

function hash(text: string, seed: number): number {
  let bits = seed
  for (let at = 0; at < text.length; at++) bits = Math.imul(bits ^ text.charCodeAt(at), 0x01000193)
  return mix(bits + text.length)
}

/** The count of some rows and a checksum of each one's key, field names and values, in any order of rows or fields. */
export class Digest {
  rows = 0
  sum = 0

  add(key: string, row: object): void {
    let bits = hash(key, 1)
    for (const name in row) {
      const value = row[name as keyof object]
      bits =
        (bits +
          hash(
            typeof value === 'object' ? JSON.stringify(value) : String(value),
            hash(name, typeof value === 'string' ? 2 : 3),
          )) |
        0
    }
    this.rows++
    this.sum = (this.sum + mix(bits)) % 2 ** 52
  }

  equals(other: Digest): boolean {
    return this.rows === other.rows && this.sum === other.sum
  }

  /** Throws unless these are the expected rows. */
  mustEqual(expected: Digest): void {
    if (this.rows !== expected.rows) throw new Error(`The output has ${this.rows} rows, not ${expected.rows}.`)
    if (this.sum !== expected.sum) throw new Error('The output has the right number of rows, but wrong contents.')
  }
}
