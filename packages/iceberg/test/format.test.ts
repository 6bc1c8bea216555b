import { describe, expect, it } from 'vitest'
import { primitiveOf } from '../src/format/schema.ts'
import { transformOf } from '../src/format/transforms.ts'
import { FileMetrics, measuredColumns } from '../src/write/metrics.ts'

const apply = (transform, type, value) => transformOf(transform, primitiveOf(type)).apply(value)

describe('partition transforms', () => {
  // The hashes are those of Appendix B of the Iceberg specification.
  it.each([
    ['int', 34, 2017239379],
    ['long', 34, 2017239379],
    ['decimal(9, 2)', 1420n, -500754589],
    ['date', 17486, -653330422],
    ['time', 81068000000, -662762989],
    ['timestamp', 1510871468000000, -2047944441],
    ['timestamptz', 1510871468000001n, -1207196810],
    ['string', 'iceberg', 1210000089],
    ['uuid', Buffer.from('f79c3e09677c4bbda4793f349cb785e7', 'hex'), 1488055340],
    ['binary', Buffer.of(0, 1, 2, 3), -188683207],
  ])('hashes a %s as the specification does', (type, value, hash) => {
    expect(apply('bucket[2147483647]', type, value)).toBe(hash & 0x7fffffff)
  })

  it('rounds down, before 1970 and below zero too', () => {
    const times = ['year', 'month', 'day', 'hour']
    expect(times.map((name) => apply(name, 'timestamptz', -1))).toEqual([-1, -1, -1, -1])
    expect(times.map((name) => apply(name, 'timestamp', 86_400_000_000n * 200_000n - 1n))).toEqual([
      547, 6570, 199_999, 4_799_999,
    ])
    expect([apply('truncate[10]', 'int', -1), apply('truncate[50]', 'decimal(9, 2)', 1065n)]).toEqual([-10, 1050n])
    expect(apply('truncate[2]', 'string', '😀😀😀')).toBe('😀😀')
  })

  it('has no identity of a fixed, whose manifests Java would misread', () => {
    expect(transformOf('identity', primitiveOf('fixed[4]'))).toBeUndefined()
  })

  it('has no partition for a value whose truncation is out of range', () => {
    expect(apply('truncate[10]', 'int', -(2 ** 31))).toBeUndefined()
  })
})

describe("a file's bounds", () => {
  function boundsOf(type, groups, properties = {}) {
    const metrics = new FileMetrics(
      measuredColumns({ type: 'struct', fields: [{ id: 1, name: 'a', type }] }, properties),
    )
    for (const [min, max, hasNaN = false] of groups) {
      metrics.add({
        leaf: { element: { field_id: 1 }, count: 2 },
        bytes: 1,
        statistics: { nulls: 0, hasNaN, min, max },
      })
    }
    return metrics
      .columns()[0]
      ?.slice(5)
      .map((bound) => bound && String(Buffer.from(bound, 'base64')))
  }
  const texts = (...all) => all.map((text) => Buffer.from(text))
  const mode = (value) => ({ 'write.metadata.metrics.column.a': value })

  it('span its row groups, and are cut so that they still hold', () => {
    expect(boundsOf('string', [texts('b', 'c'), texts('a', 'b')])).toEqual(['a', 'c'])
    expect(boundsOf('string', [texts('abcd', 'x\ud7ff\u{10ffff}z')], mode('truncate(3)'))).toEqual(['abc', 'x\ue000'])
    expect(boundsOf('string', [texts('a', '\u{10ffff}'.repeat(17))])).toEqual(['a', null])
  })

  it("are left out beside NaN, and where the table's properties say so", () => {
    expect(
      boundsOf('double', [
        [1, 2],
        [1, 2, true],
      ]),
    ).toEqual([null, null])
    expect(boundsOf('string', [texts('a', 'b')], mode('counts'))).toEqual([null, null])
    expect(boundsOf('string', [texts('a', 'b')], mode('none'))).toBeUndefined()
  })
})
