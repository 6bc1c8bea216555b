import { h } from './dom.js'
import { moment, span } from './numbers.js'

const BAD = new Set(['failed', 'disconnected', 'stalled', 'retrying', 'unowned', 'no answer'])

export const toneOf = (state) =>
  state === 'healthy' ? 'good' : BAD.has(state) ? 'bad' : state === 'stopped' ? 'quiet' : 'warn'

export const pill = (state) => h(`span.pill.${toneOf(state)}`, state)

/** The cause of a health state, and since when it has held. */
export const causeOf = ({ state, cause, since }, now) =>
  cause !== null &&
  h(
    `p.cause.${toneOf(state)}`,
    h(
      'b',
      { title: `Since ${moment(since)}` },
      `${state[0].toUpperCase()}${state.slice(1)} for ${span(now - since)}. `,
    ),
    cause,
  )
