//! Tells Warpsmith's compiler about a kernel, in a text that is worked out as a constant.

use crate::parameter::{Field, Kind};

/// What `#[kernel]` knows of a kernel.
pub struct Description {
    /// The line of its options, without the line break, and with `#` for each number.
    pub options: &'static str,
    /// The first line of its signature, in the same way.
    pub head: &'static str,
    /// The numbers of both lines.
    pub numbers: &'static [usize],
    pub params: &'static [Field],
    pub file: &'static str,
}

/// Keeps what fits, and counts all.
struct Text<const LEN: usize> {
    bytes: [u8; LEN],
    len: usize,
}

/// The name of a part, after those of the parameter and the parts that hold it.
struct Path<'a> {
    name: &'static str,
    outer: Option<&'a Path<'a>>,
}

impl Description {
    /// The length of its text.
    pub const fn text_len(&self) -> usize {
        self.write::<0>().len
    }

    /// Its options and its signature, in their text form.
    pub const fn text<const LEN: usize>(&self) -> [u8; LEN] {
        self.write().bytes
    }

    const fn write<const LEN: usize>(&self) -> Text<LEN> {
        let mut text = Text { bytes: [0; LEN], len: 0 };
        let numbers = text.fill_in(self.options, self.numbers);
        text.tensor_maps(self.params, &mut 0);
        text.push("\n");
        text.fill_in(self.head, numbers);
        text.push("\n");
        text.params(self.params, None);
        text.push("file ");
        text.push(self.file);
        text.push("\n");
        text
    }
}

impl<const LEN: usize> Text<LEN> {
    const fn push(&mut self, text: &str) {
        if LEN > 0 {
            self.bytes.split_at_mut(self.len).1.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        }
        self.len += text.len();
    }

    const fn byte(&mut self, byte: u8) {
        if LEN > 0 {
            self.bytes[self.len] = byte;
        }
        self.len += 1;
    }

    const fn number(&mut self, number: usize) {
        if number >= 10 {
            self.number(number / 10);
        }
        self.byte(b'0' + (number % 10) as u8);
    }

    /// Writes `template` with a number in place of each `#`, and returns the numbers that are left.
    const fn fill_in<'a>(&mut self, template: &str, mut numbers: &'a [usize]) -> &'a [usize] {
        let mut template = template.as_bytes();
        while let [byte, rest @ ..] = template {
            match (*byte, numbers) {
                (b'#', [number, later @ ..]) => {
                    self.number(*number);
                    numbers = later;
                }
                (byte, _) => self.byte(byte),
            }
            template = rest;
        }
        numbers
    }

    /// Writes an option for each tensor map. `place` counts the arguments.
    const fn tensor_maps(&mut self, mut fields: &[Field], place: &mut usize) {
        while let [(_, shape), rest @ ..] = fields {
            if let Some((kind, _)) = shape.own {
                if matches!(kind, Kind::TensorMap | Kind::TileMap) {
                    self.push(" tensor_map ");
                    self.number(*place);
                }
                *place += kind.word().is_some() as usize;
            }
            self.tensor_maps(shape.parts, place);
            fields = rest;
        }
    }

    /// Writes a line for each argument.
    const fn params(&mut self, mut fields: &[Field], outer: Option<&Path>) {
        while let [(name, shape), rest @ ..] = fields {
            let path = Path { name, outer };
            if let Some((kind, element)) = shape.own
                && let Some(word) = kind.word()
            {
                self.push("param ");
                self.path(&path);
                self.byte(b' ');
                self.push(word);
                self.fill_in(" # #\n", &[element.size, element.align]);
            }
            self.params(shape.parts, Some(&path));
            fields = rest;
        }
    }

    const fn path(&mut self, path: &Path) {
        if let Some(outer) = path.outer {
            self.path(outer);
            if !path.name.is_empty() {
                self.byte(b'.');
            }
        }
        self.push(path.name);
    }
}
