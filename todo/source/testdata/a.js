// Finds: double half third size fill fifth.
function double(n = { a: 1 }.a) { return /}/.test(`${n}}`) ? 1 : 2 * n }
const half = (n) => n / 2
const third = n => {
  return n / 3
}
class Box {
  get size() { return 1 }
  static fill(n) {
    if (n) { return n }
  }
}
const all = { fifth: function (n) { return n / 5 } }
if (all) {
  console.log(double(1), half(2), third(3), new Box().size, Box.fill(1), all.fifth(5))
}
