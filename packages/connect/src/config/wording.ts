// The library's messages name its own options. A config's user knows those by Connect's keys.

/** By the name of an option, the key that sets it. */
export type OptionNames = Readonly<Record<string, string>>

const SKIP_ADVICE = /set onError on (?:the sink|its source)/g
const QUOTED = /("(?:[^"\\]|\\.)*")/

/** Options whose names are also plain words count only where a message tells the user to set them. */
const patternFor = (name: string) =>
  /[A-Z]/.test(name)
    ? `\\b${name}\\b(?:: true)?`
    : `(?<=\\b(?:[Ss]et|[Rr]aise) )${name}\\b(?!\\.\\w)|(?<=\\b(?:with|in) )${name}(?=\\.(?: |$))`

/** Gives what rewords a message. Quoted text is the user's own, and stays as it is. */
export function rewording(names: OptionNames): (message: string) => string {
  const options = Object.keys(names).filter((name) => /^\w+$/.test(name))
  const pattern = new RegExp(options.map(patternFor).join('|') || '$^', 'g')
  const reword = (text: string) =>
    text
      .replace(SKIP_ADVICE, 'set errors.tolerance=all')
      .replace(/\bjdbc(?:Source)?: /g, '')
      .replace(/\bjdbcSource\b/g, 'the source')
      .replace(pattern, (found) => names[found.split(':')[0]!] + (found.endsWith(': true') ? '=true' : ''))
  return (message) =>
    message
      .split(QUOTED)
      .map((part, at) => (at % 2 === 0 ? reword(part) : part))
      .join('')
}
