//! silbido's binary contour files: `.bin`, `.ann` and `.det`. All numbers are big-endian.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use byteorder::{BE, ReadBytesExt, WriteBytesExt};

use crate::{Error, Result, error::Context};

const MAGIC: &[u8] = b"silbido!";
const NEWEST_VERSION: u16 = 4;
/// From this version on, each contour names the graph that it came from.
const GRAPH_ID_VERSION: u16 = 3;
/// The magic, three 16-bit fields and the size itself.
const BARE_HEADER_SIZE: u32 = 18;

// The header's mask says which fields are present.
const TIME: u16 = 1;
const FREQUENCY: u16 = 2;
const SNR: u16 = 4;
const PHASE: u16 = 8;
const SCORE: u16 = 16;
const CONFIDENCE: u16 = 32;
const RIDGE: u16 = 64;
const SPECIES: u16 = 512;
const CALL: u16 = 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contour {
    pub time_s: Vec<f64>,
    pub freq_hz: Vec<f64>,
}

/// Reads a file of any version, with or without a header.
pub fn read(path: &Path) -> Result<Vec<Contour>> {
    let bytes = fs::read(path).context(format_args!("cannot read {}", path.display()))?;
    parse(&bytes).map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::UnexpectedEof => "it is cut short, or is not a silbido file".into(),
            _ => error.to_string(),
        };
        Error::Malformed(format!("cannot read contours from {}: {cause}", path.display()))
    })
}

/// Starts a file. Follow it with [`write_contour`]s.
pub fn write_header(out: &mut impl Write) -> io::Result<()> {
    out.write_all(MAGIC)?;
    let user_version = 0;
    [NEWEST_VERSION, TIME | FREQUENCY, user_version].into_iter().try_for_each(|field| out.write_u16::<BE>(field))?;
    out.write_u32::<BE>(BARE_HEADER_SIZE)
}

pub fn write_contour(out: &mut impl Write, graph_id: u64, contour: &Contour) -> io::Result<()> {
    let points = contour.time_s.iter().zip(&contour.freq_hz);
    out.write_u64::<BE>(graph_id)?;
    out.write_u32::<BE>(points.len() as u32)?;
    points.flat_map(|(&time, &freq)| [time, freq]).try_for_each(|value| out.write_f64::<BE>(value))
}

fn parse(file: &[u8]) -> io::Result<Vec<Contour>> {
    let mut rest = file;
    let mut layout = Layout { version: 0, mask: TIME | FREQUENCY };
    if let Some(mut header) = file.strip_prefix(MAGIC) {
        layout = Layout { version: header.read_u16::<BE>()?, mask: header.read_u16::<BE>()? };
        let _user_version = header.read_u16::<BE>()?;
        skip(&mut rest, header.read_u32::<BE>()?.max(BARE_HEADER_SIZE) as usize)?;
    }
    if layout.version > NEWEST_VERSION {
        return Err(io::Error::other(format!(
            "it has version {}, and {NEWEST_VERSION} is the last known",
            layout.version
        )));
    }
    if !(layout.has(TIME) && layout.has(FREQUENCY)) {
        return Err(io::Error::other("its points lack times or frequencies"));
    }
    std::iter::from_fn(|| (!rest.is_empty()).then(|| layout.contour(&mut rest))).collect()
}

struct Layout {
    version: u16,
    mask: u16,
}

impl Layout {
    fn has(&self, field: u16) -> bool {
        self.mask & field != 0
    }

    /// The size of those of `fields` that are present.
    fn bytes(&self, fields: &[(u16, usize)]) -> usize {
        fields.iter().filter(|&&(field, _)| self.has(field)).map(|(_, size)| size).sum()
    }

    fn contour(&self, rest: &mut &[u8]) -> io::Result<Contour> {
        skip(rest, self.bytes(&[(CONFIDENCE, 8), (SCORE, 8)]))?;
        for _ in [SPECIES, CALL].into_iter().filter(|&text| self.has(text)) {
            let length = rest.read_u16::<BE>()?;
            skip(rest, length.into())?;
        }
        if self.version >= GRAPH_ID_VERSION {
            skip(rest, 8)?;
        }
        let mut contour = Contour::default();
        for _ in 0..rest.read_u32::<BE>()? {
            let (time_s, freq_hz) = (rest.read_f64::<BE>()?, rest.read_f64::<BE>()?);
            if !(time_s.is_finite() && freq_hz.is_finite()) {
                return Err(io::Error::other("it holds a point that is not a number"));
            }
            contour.time_s.push(time_s);
            contour.freq_hz.push(freq_hz);
            skip(rest, self.bytes(&[(SNR, 8), (PHASE, 8), (RIDGE, 1)]))?;
        }
        Ok(contour)
    }
}

fn skip(rest: &mut &[u8], bytes: usize) -> io::Result<()> {
    rest.split_off(..bytes).map(drop).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn optional_fields_and_old_files_are_read() {
        let point = [1.5_f64, 9000.0].map(f64::to_be_bytes).concat();
        let one = 1_u32.to_be_bytes();
        let headerless = [&one[..], &point].concat();
        let header = b"silbido!\0\x04\x07\x7f\0\0\0\0\0\x16\0\x02hi";
        let every_field = [&header[..], &[0; 16], b"\0\x02Tt\0\x01w", &[0; 8], &one, &point, &[0; 17]].concat();
        for file in [headerless, every_field] {
            assert_eq!(parse(&file).unwrap(), [Contour { time_s: vec![1.5], freq_hz: vec![9000.0] }]);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn contours_come_back_and_a_cut_file_is_refused(points in vec(vec((0.0..1e6, 0.0..1e5), 0..20), 1..5), cut in 1..12_usize) {
            let contour = |(time_s, freq_hz)| Contour { time_s, freq_hz };
            let contours: Vec<_> = points.into_iter().map(|points| contour(points.into_iter().unzip())).collect();
            let mut file = Vec::new();
            write_header(&mut file).unwrap();
            contours.iter().for_each(|contour| write_contour(&mut file, 1, contour).unwrap());
            prop_assert_eq!(parse(&file).unwrap(), contours);
            prop_assert!(parse(&file[..file.len() - cut]).is_err());
        }
    }
}
