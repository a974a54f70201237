//! Uncompressed samples. Symphonia converts them one at a time, at ten times the cost of these loops.

use std::fmt;

use byteorder::{BE, ByteOrder, LE};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    pub kind: Kind,
    pub bytes: usize,
    pub big_endian: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

impl Encoding {
    pub fn is_known(self) -> bool {
        matches!((self.kind, self.bytes), (Kind::Unsigned, 1) | (Kind::Signed, 1..=4) | (Kind::Float, 4 | 8))
    }

    /// Appends the samples, with full scale at ±1.
    pub fn decode(self, bytes: &[u8], samples: &mut Vec<f32>) {
        if self.big_endian { self.decode_in::<BE>(bytes, samples) } else { self.decode_in::<LE>(bytes, samples) }
    }

    fn decode_in<Order: ByteOrder>(self, bytes: &[u8], samples: &mut Vec<f32>) {
        fn each<const N: usize>(bytes: &[u8], samples: &mut Vec<f32>, convert: impl Fn(&[u8; N]) -> f32) {
            samples.extend(bytes.as_chunks().0.iter().map(convert));
        }
        match (self.kind, self.bytes) {
            (Kind::Unsigned, _) => each::<1>(bytes, samples, |b| f32::from(b[0]) / 128.0 - 1.0),
            (Kind::Signed, 1) => each::<1>(bytes, samples, |b| f32::from(b[0].cast_signed()) / 128.0),
            (Kind::Signed, 2) => each::<2>(bytes, samples, |b| f32::from(Order::read_i16(b)) / 32_768.0),
            (Kind::Signed, 3) => each::<3>(bytes, samples, |b| Order::read_i24(b) as f32 / 8_388_608.0),
            (Kind::Signed, _) => each::<4>(bytes, samples, |b| Order::read_i32(b) as f32 / 2_147_483_648.0),
            (Kind::Float, 4) => each::<4>(bytes, samples, |b| Order::read_f32(b)),
            (Kind::Float, _) => each::<8>(bytes, samples, |b| Order::read_f64(b) as f32),
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-bit {}", 8 * self.bytes, if self.kind == Kind::Float { "float" } else { "integer" })
    }
}
