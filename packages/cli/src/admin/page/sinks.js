import { h } from './dom.js'
import { causeOf, pill, toneOf } from './health.js'
import { compact, count, plural, size, span } from './numbers.js'

/** With more partitions than this, each is a small cell in place of a tank. */
const MOST_TANKS = 12

const titleOf = ({ topic, partition, state, records, lag }) =>
  `${topic}[${partition}]: ${state}, ${count(records)} waiting, lag ${count(lag)}`

const levelOf = ({ filled }) => `--filled: ${filled === null ? 0 : 0.1 + 0.9 * filled}`
const toned = (name, { state }) => (state === 'healthy' ? name : `${name}.${toneOf(state)}`)

const tank = (each) =>
  h(
    toned('div.tank', each),
    { title: titleOf(each) },
    h('b', compact(each.records)),
    h('div.well', h('i', { style: levelOf(each) })),
    h('small', `p${each.partition}`),
  )

function partitionsOf({ partitions }) {
  if (partitions.length <= MOST_TANKS) return h('div.tanks', partitions.map(tank))
  const worst = partitions.reduce((most, each) => (each.lag > most.lag ? each : most))
  const note = worst.lag > 0 ? `. Most lag: ${worst.topic}[${worst.partition}], ${count(worst.lag)}` : ''
  const cell = (each) => h(toned('i', each), { title: titleOf(each), style: levelOf(each) })
  return h('div', h('div.cells', partitions.map(cell)), h('small', `${plural(partitions.length, 'partition')}${note}`))
}

const triggerBar = ({ trigger, filled, due }) =>
  h(
    'div',
    h('div.row.spread', h('span', trigger), h('small', due)),
    h('div.bar', h('i', { style: `--filled: ${filled}` })),
  )

/** The answer to "why is my data not there yet?" */
function explanation({ stage, health, lag, waiting, bytes, openedAt, triggers, awaitsEventTime }, now) {
  const sentences = [
    waiting > 0 && `${plural(waiting, 'record')} waiting · ${size(bytes)} · oldest ${span(now - openedAt)}.`,
    waiting > 0 && triggers.length === 0 && 'Only a flush or a stop rolls this window.',
    awaitsEventTime && 'Results wait in open event-time windows, shown below.',
  ].filter(Boolean)
  if (sentences.length === 0 && lag === 0 && health.state === 'healthy') sentences.push('Nothing is waiting.')
  return [...(stage === null ? ['Records are written with each commit.'] : []), ...sentences].join(' ')
}

/** A card for each sink. `may` says whether an action can be asked for now. */
export function sinkCards({ sinks, now }, may) {
  return sinks.map((sink) => {
    const { name, stage, paused, health } = sink
    const button = (action, text) =>
      h(
        'button',
        {
          type: 'button',
          'data-action': action,
          'data-sink': name,
          'aria-label': `${text} ${name}`,
          disabled: !may(action) && '',
        },
        text,
      )
    const figure = (title, value) => h('div', h('dt', title), h('dd', count(value)))
    return h(
      `article.card.sink-card.${toneOf(health.state)}`,
      { 'aria-label': `Sink ${name}` },
      h('div', h('div.row.spread', h('h3', name), pill(health.state)), h('small', sink.target)),
      causeOf(health, now),
      h(
        'dl',
        figure('Lag', sink.lag),
        stage !== null && figure('Waiting', sink.waiting),
        figure('Written', sink.written),
      ),
      stage !== null && partitionsOf(sink),
      !paused && sink.triggers.length > 0 && h('div.triggers', sink.triggers.map(triggerBar)),
      h('small.grow', explanation(sink, now)),
      h(
        'div.row',
        stage !== null && (paused ? button('resume', 'Resume') : button('pause', 'Pause')),
        !paused && button('flush', 'Flush'),
        h('button', { type: 'button', 'data-step': sink.step, 'aria-label': `Sample ${name}` }, 'Sample'),
      ),
    )
  })
}
