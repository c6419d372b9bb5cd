//! Text to lexemes, in linear time and without allocating.

use std::borrow::Cow;

use super::TokenKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Token(TokenKind),
    Comment,
    /// A block comment or raw string that runs to the end of the file.
    Unclosed,
}

#[derive(Clone, Copy, Debug)]
pub struct Lexeme {
    pub class: Class,
    pub start: u32,
    pub end: u32,
    /// No token stands before it on its logical line.
    pub starts_line: bool,
    pub spaced: bool,
    spliced: bool,
}

impl Lexeme {
    /// Its text without line splices.
    #[inline]
    pub fn text(self, source: &str) -> Cow<'_, str> {
        let text = &source[self.start as usize..self.end as usize];
        if self.spliced { Cow::Owned(without_splices(text)) } else { Cow::Borrowed(text) }
    }
}

#[cold]
fn without_splices(text: &str) -> String {
    let mut lines: Vec<_> = text.split('\n').collect();
    let last = lines.pop().unwrap_or_default();
    lines.iter().map(|line| line.trim_end().strip_suffix('\\').unwrap_or(line)).chain([last]).collect()
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    starts_line: bool,
    spaced: bool,
    spliced: bool,
}

impl Iterator for Lexer<'_> {
    type Item = Lexeme;

    fn next(&mut self) -> Option<Lexeme> {
        loop {
            self.skip_space()?;
            let start = self.at;
            self.spliced = false;
            let Some(class) = self.scan() else { continue };
            let (starts_line, spaced, spliced) = (self.starts_line, self.spaced, self.spliced);
            self.spaced = class == Class::Comment;
            self.starts_line &= class == Class::Comment;
            return Some(Lexeme { class, start: start as u32, end: self.at as u32, starts_line, spaced, spliced });
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    const WORD_BYTES: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    WORD_BYTES[usize::from(byte)]
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { text, at: 0, starts_line: true, spaced: false, spliced: false }
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.text.as_bytes().get(at).copied()
    }

    /// Skips backslash-newline pairs; as in compilers, blanks may stand between the two.
    #[inline]
    fn past_splices(&self, at: usize) -> usize {
        if self.byte(at) == Some(b'\\') { self.past_backslashes(at) } else { at }
    }

    #[cold]
    fn past_backslashes(&self, mut at: usize) -> usize {
        while self.byte(at) == Some(b'\\') {
            let blanks =
                self.text.as_bytes()[at + 1..].iter().take_while(|b| matches!(b, b' ' | b'\t' | b'\r')).count();
            if self.byte(at + 1 + blanks) != Some(b'\n') {
                break;
            }
            at += blanks + 2;
        }
        at
    }

    fn peek(&self) -> Option<u8> {
        self.byte(self.past_splices(self.at))
    }

    fn peek_second(&self) -> Option<u8> {
        self.byte(self.past_splices(self.past_splices(self.at) + 1))
    }

    fn advance(&mut self, bytes: usize) {
        let next = self.past_splices(self.at);
        self.spliced |= next != self.at;
        self.at = (next + bytes).min(self.text.len());
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.advance(1);
        }
        found
    }

    /// The length of the letter outside ASCII that comes next, if one does.
    fn wide_letter(&self) -> Option<usize> {
        let next = self.text[self.past_splices(self.at)..].chars().next()?;
        (!next.is_ascii() && next.is_alphanumeric()).then(|| next.len_utf8())
    }

    /// Characters that can be no part of a token, such as undecodable bytes, count as space.
    fn skip_space(&mut self) -> Option<()> {
        loop {
            self.at = self.past_splices(self.at);
            match self.byte(self.at)? {
                b'!'..=b'~' => return Some(()),
                b'\n' => self.starts_line = true,
                0x80.. if self.wide_letter().is_some() => return Some(()),
                0x80.. => self.at = self.text.ceil_char_boundary(self.at + 1) - 1,
                _ => {}
            }
            self.spaced = true;
            self.at += 1;
            self.at += self.text.as_bytes()[self.at..].iter().take_while(|byte| **byte == b' ').count();
        }
    }

    /// `None` for a quote that its line does not close, which is prose in a skipped branch.
    fn scan(&mut self) -> Option<Class> {
        let kind = match self.byte(self.at)? {
            b'/' if self.peek_second() == Some(b'/') => return Some(self.line_comment()),
            b'/' if self.peek_second() == Some(b'*') => return Some(self.block_comment()),
            quote @ (b'"' | b'\'') => self.quoted(quote)?,
            b'0'..=b'9' => self.number(),
            b'.' if self.peek_second().is_some_and(|next| next.is_ascii_digit()) => self.number(),
            b'(' | b')' | b',' | b';' | b'[' | b']' | b'{' | b'}' => {
                self.at += 1;
                TokenKind::Punct
            }
            first if is_word_byte(first) || first >= 0x80 => return self.word_or_literal(),
            first => self.punctuator(first),
        };
        Some(Class::Token(kind))
    }

    fn line_comment(&mut self) -> Class {
        loop {
            let rest = &self.text[self.at..];
            let length = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
            let line = rest[..length].trim_end_matches([' ', '\t', '\r']);
            if length == rest.len() || !line.ends_with('\\') {
                self.at += line.len();
                return Class::Comment;
            }
            self.at += length + 1;
        }
    }

    fn block_comment(&mut self) -> Class {
        self.advance(1);
        self.advance(1);
        while let Some(star) = memchr::memchr(b'*', &self.text.as_bytes()[self.at..]) {
            self.at += star + 1;
            if self.eat(b'/') {
                return Class::Comment;
            }
        }
        self.at = self.text.len();
        Class::Unclosed
    }

    fn word(&mut self) {
        loop {
            self.at += self.text.as_bytes()[self.at..].iter().take_while(|byte| is_word_byte(**byte)).count();
            match self.peek() {
                Some(byte) if is_word_byte(byte) => self.advance(1),
                Some(0x80..) => match self.wide_letter() {
                    Some(length) => self.advance(length),
                    None => return,
                },
                _ => return,
            }
        }
    }

    fn word_or_literal(&mut self) -> Option<Class> {
        let start = self.at;
        self.word();
        let kind = match (self.byte(self.at), &self.text.as_bytes()[start..self.at]) {
            (Some(quote @ (b'"' | b'\'')), b"L" | b"u" | b"U" | b"u8") => self.quoted(quote)?,
            (Some(b'"'), b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => return Some(self.raw_string()),
            _ => TokenKind::Word,
        };
        Some(Class::Token(kind))
    }

    fn quoted(&mut self, quote: u8) -> Option<TokenKind> {
        self.advance(1);
        loop {
            let byte = self.peek().filter(|byte| *byte != b'\n')?;
            self.advance(1);
            if byte == quote {
                break;
            }
            if byte == b'\\' && self.peek() != Some(b'\n') {
                self.advance(1);
            }
        }
        // Any other suffix is more likely a macro, as in `"%"PRIu64`.
        if self.peek() == Some(b'_') && self.peek_second().is_some_and(|next| next.is_ascii_lowercase()) {
            self.word();
        }
        Some(if quote == b'"' { TokenKind::String } else { TokenKind::Char })
    }

    fn raw_string(&mut self) -> Class {
        let rest = &self.text[self.at + 1..];
        let stop = rest.bytes().take(17).position(|byte| b"() \\\t\n".contains(&byte));
        let Some(open) = stop.filter(|&at| rest.as_bytes()[at] == b'(') else { return Class::Token(TokenKind::Word) };
        let delimiter = &rest[..open];
        let closes = |at: &usize| rest[at + 1..].strip_prefix(delimiter).is_some_and(|after| after.starts_with('"'));
        let Some(close) = memchr::memchr_iter(b')', rest.as_bytes()).find(closes) else {
            self.at = self.text.len();
            return Class::Unclosed;
        };
        self.at += close + delimiter.len() + 3;
        Class::Token(TokenKind::String)
    }

    fn number(&mut self) -> TokenKind {
        let mut previous = 0;
        while let Some(byte) = self.peek() {
            let continues = match byte {
                b'+' | b'-' => matches!(previous, b'e' | b'E' | b'p' | b'P'),
                b'\'' => self.peek_second().is_some_and(is_word_byte),
                _ => byte == b'.' || is_word_byte(byte),
            };
            if !continues {
                break;
            }
            self.advance(1);
            previous = byte;
        }
        TokenKind::Number
    }

    fn punctuator(&mut self, first: u8) -> TokenKind {
        self.advance(1);
        let _ = match first {
            b'<' if self.eat(b'=') => self.eat(b'>'),
            b'<' | b'>' if self.eat(first) => self.eat(b'='),
            b'-' if self.eat(b'>') => self.eat(b'*'),
            b'+' | b'-' | b'&' | b'|' => self.eat(first) || self.eat(b'='),
            b'>' | b'*' | b'/' | b'%' | b'^' | b'!' | b'=' => self.eat(b'='),
            b':' | b'#' => self.eat(first),
            b'.' if self.peek_second() == Some(b'.') && self.eat(b'.') => self.eat(b'.'),
            b'.' => self.eat(b'*'),
            _ => false,
        };
        TokenKind::Punct
    }
}
