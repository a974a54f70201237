//! Pixels, and smooth marks on them.

use std::io::{self, Write};

use ab_glyph::{Font, FontRef, ScaleFont, point};

use super::{Colour, INK, PAPER, WIDTH};

const FONT_SIZE: f32 = 28.0;
/// Of digits and capitals, as a share of the font's size.
const CAP_HEIGHT: f32 = 0.63;
const DOTS_PER_METRE: u32 = 11_024;

/// Its left, top, right and bottom, in pixels.
pub(super) type Area = [f64; 4];

#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Centre,
    Right,
    /// Centred, and read from the bottom up.
    Upward,
}

/// A finished figure.
pub struct Canvas {
    pixels: Vec<Colour>,
    font: FontRef<'static>,
    /// Dots and lines stay within this.
    pub(super) clip: Area,
}

impl Canvas {
    pub(super) fn new(height: f64) -> Self {
        let font = FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is valid");
        let mut canvas = Self { pixels: vec![PAPER; WIDTH * height as usize], font, clip: Area::default() };
        canvas.unclip();
        canvas
    }

    pub fn write_png(&self, out: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, WIDTH as u32, self.height());
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let (xppu, yppu) = (DOTS_PER_METRE, DOTS_PER_METRE);
        encoder.set_pixel_dims(Some(png::PixelDimensions { xppu, yppu, unit: png::Unit::Meter }));
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }

    fn height(&self) -> u32 {
        (self.pixels.len() / WIDTH) as u32
    }

    pub(super) fn unclip(&mut self) {
        self.clip = [0.0, 0.0, WIDTH as f64, self.height().into()];
    }

    /// Blends into each pixel of `area` the colour and opacity that `shade` gives for its centre.
    pub(super) fn paint(&mut self, area: Area, shade: impl Fn(f64, f64) -> (Colour, f64)) {
        let [left, top, right, bottom] =
            std::array::from_fn(|side| area[side].clamp(self.clip[side % 2], self.clip[side % 2 + 2]).round() as usize);
        for y in top..bottom {
            for x in left..right {
                let (colour, opacity) = shade(x as f64 + 0.5, y as f64 + 0.5);
                if opacity > 0.0 {
                    let mix = |(old, new): (&mut u8, u8)| {
                        *old = (f64::from(*old) + opacity.min(1.0) * (f64::from(new) - f64::from(*old)) + 0.5) as u8;
                    };
                    self.pixels[y * WIDTH + x].iter_mut().zip(colour).for_each(mix);
                }
            }
        }
    }

    pub(super) fn fill(&mut self, area: Area, colour: Colour) {
        self.paint(area, |_, _| (colour, 1.0));
    }

    pub(super) fn dot(&mut self, centre: [f64; 2], radius: f64, colour: Colour) {
        self.line(centre, centre, 2.0 * radius, colour);
    }

    /// A line with round ends.
    pub(super) fn line(&mut self, [x0, y0]: [f64; 2], [x1, y1]: [f64; 2], width: f64, colour: Colour) {
        let (reach, dx, dy) = (width / 2.0 + 0.5, x1 - x0, y1 - y0);
        let area = [x0.min(x1) - reach, y0.min(y1) - reach, x0.max(x1) + reach, y0.max(y1) + reach];
        let square = (dx * dx + dy * dy).max(f64::MIN_POSITIVE);
        self.paint(area, |x, y| {
            let along = (((x - x0) * dx + (y - y0) * dy) / square).clamp(0.0, 1.0);
            (colour, reach - ((x - x0 - along * dx).powi(2) + (y - y0 - along * dy).powi(2)).sqrt())
        });
    }

    /// Writes one line, centred on `y`, and returns its width.
    pub(super) fn text(&mut self, [x, y]: [f64; 2], align: Align, text: &str) -> f64 {
        let font = self.font.clone().into_scaled(FONT_SIZE);
        let (mut glyphs, mut width) = (Vec::new(), 0.0);
        for id in text.chars().map(|letter| font.glyph_id(letter)) {
            width += glyphs.last().map_or(0.0, |last: &ab_glyph::Glyph| font.kern(last.id, id));
            glyphs.push(id.with_scale_and_position(FONT_SIZE, point(width, (CAP_HEIGHT * FONT_SIZE / 2.0).round())));
            width += font.h_advance(id);
        }
        let start = match align {
            Align::Left => 0.0,
            Align::Centre | Align::Upward => -width / 2.0,
            Align::Right => -width,
        };
        for outline in glyphs.into_iter().filter_map(|glyph| font.outline_glyph(glyph)) {
            let corner = outline.px_bounds().min;
            outline.draw(|column, row, coverage| {
                let [along, down] = [start.round() + corner.x + column as f32, corner.y + row as f32].map(f64::from);
                let [x, y] = if matches!(align, Align::Upward) { [x + down, y - along] } else { [x + along, y + down] };
                self.paint([x, y, x + 1.0, y + 1.0], |_, _| (INK, coverage.into()));
            });
        }
        width.into()
    }
}
