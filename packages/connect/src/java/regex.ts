/** What Java reads one way and JavaScript, without complaint, another. */
const JAVA_ONLY = /^(?:\\[AZzGhHRXpPae]|&&)$/

/** One character, as an escape, a class or itself, and the possessive quantifier that may follow it. */
const ATOM = /(\\.|\[(?:\\.|[^\]\\])+\]|[^()|*+?{}])(?:([*+])\+)?/gs

/** JavaScript has no possessive quantifiers. To give nothing back is to stop only where no more of the atom follows. */
const withoutPossessives = (source: string) =>
  source.replace(ATOM, (text, atom: string, quantifier?: string) =>
    quantifier ? `${atom}${quantifier}(?!${atom})` : text,
  )

/** A Java regular expression that must match a whole text. Throws for what JavaScript would read differently. */
export function wholeMatch(pattern: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([is]+)\)/.exec(pattern) ?? []
  const source = pattern.slice(prefix.length).replace(/\\Q(.*?)(?:\\E|$)|\\.|&&/gs, (token, quoted?: string) => {
    if (JAVA_ONLY.test(token)) throw new Error(`${token} in a regular expression is not supported. Spell it out.`)
    return quoted?.replace(/\W/g, '\\$&') ?? token
  })
  try {
    return new RegExp(`^(?:${new RegExp(withoutPossessives(source)).source})$`, flags)
  } catch (error) {
    throw new Error(
      `it is not a regular expression that JavaScript reads (${(error as Error).message.split(': ').at(-1)}).`,
    )
  }
}

/** Compiles Java's replacement text: `$1`, a named group in braces, and a backslash before a literal. */
export function replacer(regex: RegExp, replacement: string): (text: string) => string {
  const empty = new RegExp(`${regex.source}|`).exec('')!
  const parts = [...replacement.matchAll(/\\(.)|\$\{(\w+)\}|\$(\d+)|([^$\\]+)|./gs)].map(
    ([, escaped, name, digits, literal]): ((match: RegExpExecArray) => string) => {
      const text = escaped ?? literal
      if (text !== undefined) return () => text
      if (name !== undefined && name in (empty.groups ?? {})) return (match) => match.groups![name] ?? ''
      // Java takes as many digits as still name a group.
      for (let length = digits?.length ?? 0; length > 0; length--) {
        const group = Number(digits!.slice(0, length))
        if (group < empty.length) return (match) => (match[group] ?? '') + digits!.slice(length)
      }
      throw new Error('it names a group that the regex does not have. Write a dollar sign as \\$.')
    },
  )
  return (text) => {
    const match = regex.exec(text)
    return match ? parts.map((part) => part(match)).join('') : text
  }
}
