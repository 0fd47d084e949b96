//! Splits preprocessed C++ into tokens, as far as [`rewrite`](super::rewrite) needs.

/// A word, a number, a literal, or one byte of punctuation.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a [u8],
    /// Its offset in the whole text.
    pub start: usize,
    pub file: &'a [u8],
    pub line: usize,
    pub is_in_system_header: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        is_word_byte(self.text[0]) && !self.text[0].is_ascii_digit()
    }

    /// Such as `src/scale.cu:12`.
    pub fn place(&self) -> String {
        format!("{}:{}", String::from_utf8_lossy(self.file).trim_start_matches("./"), self.line)
    }
}

fn is_word_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 128..)
}

/// The tokens of `text`, without its directives. Line markers give each its place.
pub fn split(text: &[u8]) -> Vec<Token<'_>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    let (mut file, mut line, mut is_in_system_header) = (&text[..0], 1, false);
    while start < text.len() {
        let rest = &text[start..];
        let length = match rest[0] {
            b'\n' => {
                line += 1;
                1
            }
            b' ' | b'\t' | b'\r' | b'\x0c' => 1,
            b'#' => {
                let length = rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len());
                if let Some((number, name, flags)) = marker(&rest[..length]) {
                    (file, line, is_in_system_header) =
                        (name, number.saturating_sub(1), flags.contains(&b'3'));
                }
                length
            }
            _ => {
                let text = &rest[..length_of_token(rest)];
                tokens.push(Token { text, start, file, line, is_in_system_header });
                if text.ends_with(b"\"") {
                    line += text.iter().filter(|&&byte| byte == b'\n').count();
                }
                text.len()
            }
        };
        start += length;
    }
    tokens
}

/// The parts of `# 12 "file" 1 3`.
fn marker(directive: &[u8]) -> Option<(usize, &[u8], &[u8])> {
    let open = directive.iter().position(|&byte| byte == b'"')?;
    let close = directive.iter().rposition(|&byte| byte == b'"')?;
    let number: u32 = str::from_utf8(&directive[1..open]).ok()?.trim().parse().ok()?;
    Some((number as usize, directive.get(open + 1..close)?, &directive[close..]))
}

fn length_of_token(text: &[u8]) -> usize {
    let (first, mut length) = (text[0], 1);
    if matches!(first, b'"' | b'\'') {
        while length < text.len() && text[length] != first && text[length] != b'\n' {
            length += if text[length] == b'\\' { 2 } else { 1 };
        }
        return text.len().min(length + 1);
    }
    if !is_word_byte(first) {
        return 1;
    }
    // A number may hold apostrophes.
    while length < text.len()
        && (is_word_byte(text[length]) || text[length] == b'\'' && first.is_ascii_digit())
    {
        length += 1;
    }
    match (&text[..length], &text[length..]) {
        (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", [b'"', raw @ ..]) => length + 1 + length_of_raw_string(raw),
        _ => length,
    }
}

/// `text` starts after the opening quote.
fn length_of_raw_string(text: &[u8]) -> usize {
    const LONGEST_DELIMITER: usize = 16;
    let delimiter =
        text[..text.len().min(LONGEST_DELIMITER)].split(|&byte| byte == b'(').next().unwrap_or_default();
    let end = [b")", delimiter, b"\""].concat();
    text.windows(end.len()).position(|window| window == end).map_or(text.len(), |at| at + end.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_whole_and_lines_are_counted() {
        let text =
            "# 7 \"a.h\" 1 3\n1'000 '\"' \"x\\\" y\"\n#pragma unroll\nR\"-(a\n)\")-\";\n# 2 \"b.cu\" 2\nend";
        let describe = |t: &Token| {
            format!("{} {} {}", t.place(), t.is_in_system_header, str::from_utf8(t.text).unwrap())
        };
        let expected = [
            "a.h:7 true 1'000",
            "a.h:7 true '\"'",
            "a.h:7 true \"x\\\" y\"",
            "a.h:9 true R\"-(a\n)\")-\"",
            "a.h:10 true ;",
            "b.cu:2 false end",
        ];
        assert_eq!(Vec::from_iter(split(text.as_bytes()).iter().map(describe)), expected);
    }
}
