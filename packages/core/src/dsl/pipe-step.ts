import type { OperatorFunction } from 'rxjs'
import { MillraceError } from '../errors.ts'
import { badOption, show } from '../options.ts'
import { INTERNAL } from '../plan/graph.ts'
import type { NodeSpec, StateSpec } from '../plan/nodes.ts'
import type { StreamRecord } from '../record.ts'

/** A stateful operator from values `In` to values `Out` under keys `K`, for `pipe`. */
export interface Operator<In, Out, K = string> {
  readonly kind: 'operator'
  /** @internal */
  readonly [INTERNAL]: StateSpec
  /** Only to carry the types. */
  readonly types?: (value: In, key: K) => Out
}

/** What `pipe` takes. */
export type PipeStep<In, Out, K, R> =
  OperatorFunction<StreamRecord<In, K> & R, StreamRecord<Out, K>> | Operator<In, Out, NonNullable<K>>

/** Any function passes for an RxJS operator until it is applied. */
const checkedOperator =
  (operator: (source: unknown) => unknown) =>
  (source: unknown): unknown => {
    const result = operator(source)
    if (typeof Object(result).subscribe === 'function') return result
    throw new MillraceError(
      'MR_PIPE',
      `a function in pipe gave ${show(result)}, not an Observable. Call the operator, as in pipe(myOperator()); a function of one value goes in map.`,
    )
  }

/** The node of a stateful operator. */
export function stateOf(operator: unknown): StateSpec {
  const spec = (operator as { [INTERNAL]?: StateSpec } | null | undefined)?.[INTERNAL]
  if (spec?.kind === 'state') return spec
  if (Object(operator).kind === 'multi-input operator')
    throw new MillraceError('MR_OPTION', 'pipe takes no operator with named inputs. Use app.process(operator, inputs).')
  throw badOption('pipe: each argument', 'an RxJS operator or one from defineOperator', operator)
}

/** The nodes for the arguments of `pipe`. RxJS operators that follow each other share one. */
export function specsOf(steps: readonly unknown[]): NodeSpec[] {
  const specs: NodeSpec[] = []
  for (const step of steps) {
    if (typeof step !== 'function') specs.push(stateOf(step))
    else {
      const last = specs.at(-1)
      const before = last?.kind === 'pipe' ? last.operators : []
      if (before.length > 0) specs.pop()
      specs.push({ kind: 'pipe', operators: [...before, checkedOperator(step as never) as never] })
    }
  }
  return specs
}
