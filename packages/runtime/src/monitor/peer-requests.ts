// Asks every other process of the app a question, through the control topic.
//
// An answer may hold records, and errors that quote them. So it is sealed with a key that only the asker has, and what
// stays in the topic is of no use to its readers.
import { createCipheriv, createDecipheriv, createECDH, createHash, type ECDH } from 'node:crypto'
import { gunzipSync, gzipSync } from 'node:zlib'
import { names } from '@millrace/core'
import type { Env } from '../base/env.ts'
import { abortable, deferred, ignore, within } from '../base/waiting.ts'
import type { ControlTopic } from '../checkpoint/control-topic.ts'
import type { Supervisor } from '../group/supervisor.ts'

interface Sender {
  readonly id: string
  readonly instance: string
  readonly address: string
  /** Its half of the key exchange. */
  readonly key: string
}

interface Call<Question> extends Sender {
  readonly type: 'peer request'
  readonly program: string
  readonly question: Question
}

interface Reply extends Sender {
  readonly type: 'peer reply'
  readonly sealed: string
}

const CIPHER = 'aes-256-gcm'
const TAG_BYTES = 16
/** Each key seals one answer. */
const NONCE = Buffer.alloc(12)

function keyPair() {
  const own = createECDH('prime256v1')
  return { own, key: own.generateKeys('base64') }
}

const secretOf = (own: ECDH, theirs: string) =>
  createHash('sha256').update(own.computeSecret(theirs, 'base64')).digest()

function seal(secret: Buffer, answer: unknown): string {
  const cipher = createCipheriv(CIPHER, secret, NONCE)
  const body = [cipher.update(gzipSync(JSON.stringify(answer))), cipher.final()]
  return Buffer.concat([cipher.getAuthTag(), ...body]).toString('base64')
}

function unseal(secret: Buffer, sealed: string): unknown {
  const bytes = Buffer.from(sealed, 'base64')
  const cipher = createDecipheriv(CIPHER, secret, NONCE).setAuthTag(bytes.subarray(0, TAG_BYTES))
  return JSON.parse(String(gunzipSync(Buffer.concat([cipher.update(bytes.subarray(TAG_BYTES)), cipher.final()]))))
}

export class PeerRequests<Question> {
  private readonly calls = new Map<string, (reply: Reply) => void>()
  /** The address of each instance that has been heard. */
  private readonly senders = new Map<string, string>()

  constructor(
    private readonly env: Env,
    private readonly supervisor: Supervisor,
    private readonly control: ControlTopic,
    answer: (question: Question) => Promise<unknown>,
  ) {
    const { instanceId: instance, address } = env
    const reply = async ({ id, key: theirs, question }: Call<Question>) => {
      const { own, key } = keyPair()
      const sealed = seal(secretOf(own, theirs), await answer(question))
      await control.say<Reply>({ type: 'peer reply', id, instance, address, key, sealed })
    }
    control.on<Call<Question>>('peer request', (call) => {
      this.senders.set(call.instance, call.address)
      const isPeer = call.program === supervisor.deployment.manifest.program && !supervisor.isSuperseded
      if (isPeer && call.instance !== instance) reply(call).catch(ignore)
    })
    control.on<Reply>('peer reply', (reply) => {
      this.senders.set(reply.instance, reply.address)
      this.calls.get(reply.id)?.(reply)
    })
  }

  /** The answers that come within `waitMs`, by instance. A lone process asks nothing. */
  async ask<Answer>(question: Question, waitMs: number): Promise<Answer[]> {
    const { env, supervisor } = this
    if (supervisor.isAlone) return []
    const { instanceId: instance, address } = env
    const id = env.token()
    const { own, key } = keyPair()
    const answers = new Map<string, Answer>()
    const all = deferred()
    this.calls.set(id, (reply) => {
      answers.set(reply.instance, unseal(secretOf(own, reply.key), reply.sealed) as Answer)
      if (answers.size >= supervisor.assignment.others.length) all.resolve()
    })
    const { program } = supervisor.deployment.manifest
    void this.control.say<Call<Question>>({ type: 'peer request', id, instance, address, key, program, question })
    const isComplete = await within(env.retryClock, waitMs, abortable(all.promise, env.signal)).catch(() => true)
    this.calls.delete(id)
    if (!isComplete) this.fenceDeparted()
    return [...answers].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, answer]) => answer)
  }

  /** A process that died as it spoke has left a transaction open, which hides all later messages until it is aborted. */
  private fenceDeparted(): void {
    const { log, plan, instanceId } = this.env
    const present = new Set(this.supervisor.assignment.others.map(({ address }) => address))
    for (const [instance, address] of this.senders) {
      if (instance === instanceId || present.has(address)) continue
      this.senders.delete(instance)
      log.claim(names.transaction(plan, `process/${instance}`)).catch(ignore)
    }
  }
}
