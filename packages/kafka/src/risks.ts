import type { TopicMetadata } from './topology.ts'

/** What could make this topic lose records that Kafka has acknowledged. */
export function risksOf(
  { name, partitions }: Pick<TopicMetadata, 'name' | 'partitions'>,
  config: Readonly<Record<string, string>> = {},
): string[] {
  const risks: string[] = []
  const replicas = partitions.reduce((least, state) => Math.min(least, state.replicas.length), Infinity)
  if (replicas === 1) {
    const crash = config['flush.messages'] === '1' ? '' : ', and a power cut can lose the latest'
    risks.push(`"${name}" has one replica, so a lost disk loses its records${crash}. Give it three.`)
  } else if (config['min.insync.replicas'] === '1') {
    risks.push(`"${name}" has min.insync.replicas=1, so a commit may rest on one broker alone. Set it to 2.`)
  }
  if (replicas > 1 && config['unclean.leader.election.enable'] === 'true') {
    risks.push(
      `"${name}" has unclean.leader.election.enable=true, so a new leader may lack committed records. Turn it off.`,
    )
  }
  const report = (what: string, affected: TopicMetadata['partitions']) => {
    const numbers = affected.map(({ partition }) => partition).sort((a, b) => a - b)
    const listed = numbers.slice(0, 8).join(', ') + (numbers.length > 8 ? ` and ${numbers.length - 8} more` : '')
    if (numbers.length === 0) return
    risks.push(`"${name}" has ${what} in partition${numbers.length > 1 ? 's' : ''} ${listed}. Bring the brokers back.`)
  }
  report(
    'no leader',
    partitions.filter(({ leader }) => leader < 0),
  )
  report(
    'replicas out of sync',
    partitions.filter((state) => state.leader >= 0 && state.inSync.length < state.replicas.length),
  )
  return risks
}
