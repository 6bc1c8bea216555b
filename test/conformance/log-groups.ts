import { expect, it } from 'vitest'
import type { Connect } from './log.ts'
import { newTopic, PATIENCE, recordingMember, uniqueName } from './log-steps.ts'

export function groupConformance(connect: Connect): void {
  /** A group whose members each have a connection of their own. */
  async function newGroup() {
    const log = await connect()
    const { topic } = await newTopic(log, 2)
    const group = uniqueName('group')
    async function join(instanceId: string, data: string) {
      const own = await connect()
      const member = recordingMember(instanceId, data, topic)
      return Object.assign(member, { log: own, membership: own.join(group, member) })
    }
    return { log, topic, group, join }
  }
  const expectAssigned = (members, expected) =>
    expect.poll(() => members.map((member) => member.latest()), PATIENCE).toEqual(expected)

  it('assigns a lone member before confirm resolves', async () => {
    const { log, group, join } = await newGroup()
    expect(await log.groupMembers(group)).toEqual([])
    const a = await join('first', 'ä')
    await a.membership.confirm()
    expect(a.latest()).toBe('ä of ä')
    expect(await log.groupMembers(group)).toEqual([expect.any(String)])
    await a.membership.leave()
    expect([await log.groupMembers(group), a.failures]).toEqual([[], []])
  })

  it('rebalances when a member joins, changes its subscription and leaves', async () => {
    const { join } = await newGroup()
    const a = await join('first', 'a')
    await a.membership.confirm()
    const b = await join('second', 'b')
    await b.membership.confirm()
    await a.membership.confirm()
    expect([a.latest(), b.latest()]).toEqual(['a of a+b', 'b of a+b'])

    b.data = 'c'
    b.membership.rejoin()
    await expectAssigned([a, b], ['a of a+c', 'c of a+c'])

    await a.membership.leave()
    await expectAssigned([b], ['c of c'])
    await b.membership.leave()
    expect([a.failures, b.failures]).toEqual([[], []])
  })

  it.each([
    ['first', 'b', ['b of b+z', 'z of b+z']],
    ['second', 'a', ['a of a+z', 'z of a+z']],
  ])('lets a restart of the %s member take its place, with new data', async (instanceId, survivor, expected) => {
    const { log, group, join } = await newGroup()
    const a = await join('first', 'a')
    await a.membership.confirm()
    const b = await join('second', 'b')
    await expectAssigned([a, b], ['a of a+b', 'b of a+b'])

    const [kept, replaced] = survivor === 'a' ? [a, b] : [b, a]
    const restarted = await join(instanceId, 'z')
    await expectAssigned([kept, restarted], expected)
    await expect.poll(() => replaced.failures.length, PATIENCE).toBe(1)
    await replaced.membership.leave()
    expect(await log.groupMembers(group)).toHaveLength(2)
    await Promise.all([kept.membership.leave(), restarted.membership.leave()])
    expect([kept.failures, restarted.failures]).toEqual([[], []])
  })

  it('takes offsets for a live group from any writer, and deletes the group only once it is empty', async () => {
    const { log, topic, group, join } = await newGroup()
    const a = await join('first', 'a')
    await a.membership.confirm()
    const positions = [{ topic, partition: 1, offset: 7, metadata: '' }]
    await (await log.claim(uniqueName('writer'))).commit({ outboxes: [], offsets: [{ group, positions }] })
    await expect(log.deleteGroup(group)).rejects.toMatchObject({ name: 'MillraceError' })
    expect(await log.groupOffsets(group)).toEqual(positions)
    await a.membership.leave()
    await log.deleteGroup(group)
    expect(await log.groupOffsets(group)).toEqual([])
    await log.deleteGroup(uniqueName('absent'))
  })
}
