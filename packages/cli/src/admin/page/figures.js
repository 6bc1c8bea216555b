import { h } from './dom.js'
import { toneOf } from './health.js'
import { count, plural, span, sum } from './numbers.js'

function sparkline(values) {
  const top = Math.max(1, ...values)
  const points = values.length > 1 ? values : [values[0] ?? 0, values[0] ?? 0]
  const trace = points.map((value, i) => `${(i / (points.length - 1)) * 100},${28 - (value / top) * 25}`).join(' ')
  return h(
    'svg.spark',
    { viewBox: '0 0 100 30', preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    h('path.area', { d: `M0,30 ${trace} 100,30Z` }),
    h('path.trace', { d: `M${trace}` }),
  )
}

/** The four headline figures, each over its recent history. */
export function figureCards({ history, health, endsAt, now, sinks, stages, eventTime }) {
  const figure = (tone, title, field, note) =>
    h(
      `div.card.figure.${tone}`,
      h('h2', title),
      h('p.value', h('span', { id: field }, count(history.at(-1)[field])), h('small', note)),
      sparkline(history.map((sample) => sample[field])),
    )
  const open = sum(sinks, ({ partitions }) => partitions.filter(({ records }) => records > 0).length)
  const timed = eventTime.some((time) => time.open > 0) ? ', and more in event-time windows' : ''
  const counted = (counter) => {
    const total = sum(stages, ({ counters }) => counters[counter] ?? 0)
    return total > 0 ? ` · ${count(total)} ${counter}` : ''
  }
  const isStale = health.state === 'disconnected'
  const lagNote = isStale ? (endsAt ? `as of ${span(now - endsAt)} ago` : 'or more') : 'not yet processed'
  return [
    figure('source', 'Throughput', 'rate', 'records/s'),
    figure(toneOf(health.state), 'Lag', 'lag', lagNote),
    figure('sink', 'Waiting', 'waiting', `in ${plural(open, 'rolling window')}${timed}`),
    figure('state', 'Set aside', 'setAside', `not replayed${counted('late')}${counted('skipped')}`),
  ]
}
