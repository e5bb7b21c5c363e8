// Finds: double name first parse new main.
struct Size(u8);

const fn double(n: u32) -> u32 { 2 * n }

fn name<'a, F: Fn(u8) -> u8>(s: &'a str, _f: F) -> &'a str where F: Copy {
    if s.ends_with('}') { "" } else { s }
}

trait First {
    fn first(&self) -> Option<u8>;
}

impl First for Size {
    fn first(&self) -> Option<u8> { Some(self.0) }
}

fn parse() -> std::result::Result<(usize, Vec<u8>), String> { Ok((1, vec![1])) }

impl Size {
    fn new() -> Self { Size(7) }
}

fn main() {
    println!("{} {:?} {:?} {:?} {}", double(1), name("a", |n| n), Size(1).first(), parse(), Size::new().0);
}
