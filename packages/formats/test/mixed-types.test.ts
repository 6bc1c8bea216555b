import { Decimal } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { ColumnResolver } from '../src/index.ts'

function resolverOf(...values) {
  const resolver = new ColumnResolver({ mixedTypes: 'error' })
  for (const value of values) {
    resolver.propose(value)
    resolver.accept()
  }
  return resolver
}

/** As after the first file. */
function agreed(...values) {
  const resolver = resolverOf(...values)
  resolver.agree([resolver.proposal()])
  return resolver
}

const typeAfter = (resolver, v) => resolver.propose({ v }).columns[0].type

describe('an inferred column', () => {
  it.each([
    [1, 'n/a', 'value.v must be a number'],
    ['a', 5, 'value.v must be text'],
    [true, 0, 'value.v must be a boolean'],
    [new Date(0), '2024-01-01T00:00:00Z', 'value.v must be a timestamp'],
    [{ a: 1 }, [], 'value.v must be an object'],
    [{ a: [{ b: 1 }] }, { a: [{ b: 2 }, { b: {} }] }, 'value.v.a[1].b must be a number'],
    [new Map([['k', 1]]), new Map([['j', 'x']]), 'value.v.j must be a number'],
  ])('that held %o refuses %o', (first, second, message) => {
    expect(() => resolverOf({ v: first }, { v: second })).toThrow(
      `MR_VALUE: ${message}, as its earlier values were, got`,
    )
  })

  it('names no value in the summary of its refusal', () => {
    const summary = expect.stringMatching(/^value.v must be a number(?!.*secret)/)
    expect(() => resolverOf({ v: 1 }, { v: 'secret' })).toThrow(expect.objectContaining({ summary }))
  })

  it('is JSON for elements of different kinds in its first value', () => {
    expect(typeAfter(resolverOf({ v: ['2024-01', 5] }), [true]).element.type.kind).toBe('json')
  })

  it('widens its numbers until it is agreed, and then takes only those that it holds', () => {
    const big = 2n ** 53n + 1n
    expect(typeAfter(resolverOf({ v: 1 }), big).kind).toBe('int64')
    expect(() => typeAfter(agreed({ v: 1 }), big)).toThrow('value.v must be a number that double, its type in earlier')
    expect(typeAfter(agreed({ v: 1 }), new Decimal('0.10000000000000001')).kind).toBe('double')
    expect(() => typeAfter(agreed({ v: big }), 0.5)).toThrow('that int64')
    const price = agreed({ v: new Decimal('1.25') })
    expect(typeAfter(price, 1.5)).toEqual({ kind: 'decimal', precision: 38, scale: 9 })
    expect(() => typeAfter(price, 0.1234567891)).toThrow('that decimal(38,9)')
  })

  it('stays a record past 500 fields once it is agreed', () => {
    const wide = Object.fromEntries(Array.from({ length: 501 }, (_, i) => [`f${i}`, 1]))
    expect(typeAfter(agreed({ v: { f0: 1 } }), wide).fields).toHaveLength(501)
  })

  it.each([
    [1.5, 2, true],
    [2n ** 60n, 2, true],
    [2n ** 60n, 1.5, false],
    [1, 2n ** 60n + 1n, false],
    [{ a: 1 }, { a: 'x' }, false],
    [[1], [], true],
  ])('that another task fixed with %o says whether an accepted %o fits: %s', (theirs, ours, fits) => {
    const [first, second] = [resolverOf({ v: theirs }), resolverOf({ v: ours })]
    const proposals = [first.proposal(), second.proposal()]
    expect([first.agree(proposals), second.agree(proposals)]).toEqual([true, fits])
    expect(second.layout().columns).toEqual(first.layout().columns)
  })
})
