//! The cards of one header. Those that are not set keep their bytes.

use crate::io::{Cause, history};
use fitsio_pure::checksum::{checksum_blocks, encode_checksum};
use fitsio_pure::header::{Card, format_card, format_end_card, parse_card};
use fitsio_pure::value::Value;
use fitsio_pure::{BLOCK_SIZE, CARD_SIZE};

const KEYWORD_BYTES: usize = 8;
const MAX_AXES: usize = 999;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Header(Vec<[u8; CARD_SIZE]>);

fn has_keyword(card: &[u8; CARD_SIZE], keyword: &str) -> bool {
    card[..KEYWORD_BYTES].trim_ascii_end() == keyword.as_bytes()
}

/// FITS allows only printable ASCII, but capture programs write degree signs and accents.
fn printable(byte: u8) -> u8 {
    if (b' '..=b'~').contains(&byte) { byte } else { b' ' }
}

pub fn damaged(keyword: &str) -> Cause {
    format!("the FITS file is damaged: {keyword} is not valid").into()
}

impl Header {
    /// Adds the cards in `bytes`. True if they end the header.
    pub fn append_until_end(&mut self, bytes: &[u8]) -> bool {
        let cards = bytes.as_chunks().0;
        let end = cards.iter().position(|card| has_keyword(card, "END"));
        self.0.extend(&cards[..end.unwrap_or(cards.len())]);
        end.is_some()
    }

    /// The header of the same HDU with no axes.
    pub fn without_data(&self) -> Self {
        let mut header = self.clone();
        let axes = self.number("NAXIS").unwrap_or(0.0) as usize;
        (1..=axes).for_each(|axis| header.remove(&format!("NAXIS{axis}")));
        header.set_number("NAXIS", 0.0);
        header.stamp(0);
        header
    }

    fn position(&self, keyword: &str) -> Option<usize> {
        self.0.iter().position(|card| has_keyword(card, keyword))
    }

    fn card(&self, keyword: &str) -> Option<Card> {
        parse_card(&self.0[self.position(keyword)?].map(printable)).ok()
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.position(keyword).is_some()
    }

    pub fn is_true(&self, keyword: &str) -> bool {
        self.card(keyword).is_some_and(|card| card.value == Some(Value::Logical(true)))
    }

    /// Whether its data are a plain array, and no table or random groups.
    pub fn is_image(&self) -> bool {
        self.text("XTENSION").map_or(!self.is_true("GROUPS"), |kind| kind == "IMAGE")
    }

    pub fn number(&self, keyword: &str) -> Option<f64> {
        match self.card(keyword)?.value? {
            Value::Integer(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    /// A count or a size.
    pub fn whole(&self, keyword: &str, default: Option<usize>) -> Result<usize, Cause> {
        let whole =
            |number: f64| (number.fract() == 0.0 && number >= 0.0).then_some(number as usize);
        self.number(keyword).map_or(default, whole).ok_or_else(|| damaged(keyword))
    }

    /// Of each axis, the fastest first. `stem` is NAXIS, or ZNAXIS for a compressed image.
    pub fn lengths(&self, stem: &str) -> Result<Vec<usize>, Cause> {
        match self.whole(stem, None)? {
            axes @ ..=MAX_AXES => {
                (1..=axes).map(|axis| self.whole(&format!("{stem}{axis}"), None)).collect()
            }
            _ => Err(damaged(stem)),
        }
    }

    pub fn set_lengths(&mut self, stem: &str, lengths: &[usize]) {
        self.set_number(stem, lengths.len() as f64);
        for (axis, &length) in (1..).zip(lengths) {
            self.set_number(&format!("{stem}{axis}"), length as f64);
        }
    }

    pub fn text(&self, keyword: &str) -> Option<String> {
        let Value::String(text) = self.card(keyword)?.value? else { return None };
        Some(text.trim().into())
    }

    /// Replaces a card's value and keeps its comment, or adds a card.
    pub fn set(&mut self, keyword: &str, value: Value) {
        let comment = self.card(keyword).and_then(|card| card.comment);
        let card = Card::new(keyword, value).expect("the keyword is valid");
        let card = format_card(&Card { comment, ..card });
        match self.position(keyword) {
            Some(position) => self.0[position] = card,
            None => self.0.push(card),
        }
    }

    /// Leaves a card alone if it has this value.
    pub fn set_number(&mut self, keyword: &str, number: f64) {
        let is_integer = number as i64 as f64 == number && number.abs() < i64::MAX as f64;
        if self.number(keyword) != Some(number) {
            self.set(
                keyword,
                if is_integer { Value::Integer(number as i64) } else { Value::Float(number) },
            );
        }
    }

    pub fn remove(&mut self, keyword: &str) {
        self.0.retain(|card| !has_keyword(card, keyword));
    }

    /// The cards with the keywords that are wanted.
    pub fn only(&self, is_wanted: impl Fn(&str) -> bool) -> Self {
        let keyword = |card: &[u8]| {
            String::from_utf8_lossy(card[..KEYWORD_BYTES].trim_ascii_end()).into_owned()
        };
        Self(self.0.iter().filter(|card| is_wanted(&keyword(*card))).copied().collect())
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn history(&self) -> Vec<String> {
        let cards = self.0.iter().filter(|card| has_keyword(card, "HISTORY"));
        history::ours_in_records(cards.map(|card| &card[KEYWORD_BYTES..]))
    }

    pub fn add_history(&mut self, text: &str) {
        for line in text.as_bytes().chunks(CARD_SIZE - KEYWORD_BYTES) {
            let mut card = [b' '; CARD_SIZE];
            card[..KEYWORD_BYTES].copy_from_slice(b"HISTORY ");
            card[KEYWORD_BYTES..][..line.len()].copy_from_slice(line);
            self.0.push(card.map(printable));
        }
    }

    pub fn has_checksum(&self) -> bool {
        self.has("DATASUM") || self.has("CHECKSUM")
    }

    /// Renews the checksums that it has.
    pub fn stamp(&mut self, data_sum: u32) {
        if !self.has_checksum() {
            return;
        }
        self.set("DATASUM", Value::String(data_sum.to_string()));
        if self.has("CHECKSUM") {
            self.set("CHECKSUM", Value::String("0".repeat(16)));
            let code = encode_checksum(
                ones_complement_add(checksum_blocks(&self.to_bytes()), data_sum),
                true,
            );
            self.set("CHECKSUM", Value::String(code.map(char::from).iter().collect()));
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [self.0.as_flattened(), &format_end_card()].concat();
        bytes.resize(bytes.len().next_multiple_of(BLOCK_SIZE), b' ');
        bytes
    }
}

/// The checksum of data that come in pieces of any length.
#[derive(Default)]
pub struct DataSum {
    of_blocks: u32,
    /// Less than a block.
    rest: Vec<u8>,
}

impl DataSum {
    pub fn add(&mut self, bytes: &[u8]) {
        self.rest.extend(bytes);
        let whole = self.rest.len() / BLOCK_SIZE * BLOCK_SIZE;
        self.of_blocks = ones_complement_add(self.of_blocks, checksum_blocks(&self.rest[..whole]));
        self.rest.drain(..whole);
    }

    pub fn finish(mut self) -> u32 {
        self.add(&[0; BLOCK_SIZE - 1]);
        self.of_blocks
    }
}

fn ones_complement_add(a: u32, b: u32) -> u32 {
    let (sum, carry) = a.overflowing_add(b);
    sum + u32::from(carry)
}
