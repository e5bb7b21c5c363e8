// Finds: double pair names pick has.
type Pick = (n: number) => number
interface Shape { size: () => { a: 1 }; area(): number }
function double(n: string): string
function double<T extends { a: 1 }>(n: any): number { return 2 * n }
function pair(n: number): { a: number } | Array<{ b: 1 }> { return { a: n } }
const names = <T,>(n: T): string[] => [String(n)]
const pick: Pick = (n) => n
class Box {
  constructor() { console.assert(true) }
  private has(n?: Map<string, number>): boolean { return true }
}
console.log(double(1), pair(1), names(1), pick(1), new Box()["has"]())
