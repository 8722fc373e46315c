//! A palette for readers with color vision deficiency. No information is conveyed by color alone.

use std::fmt;

/// The seven chromatic colors of the Okabe-Ito palette, and two of Paul Tol's.
const CLASS_HUES: [u32; 9] = [
    0x00_72b2, 0xe6_9f00, 0x00_9e73, 0xcc_79a7, 0x56_b4e9, 0xd5_5e00, 0xf0_e442, 0x33_2288,
    0x99_9933,
];

/// The number of distinct class colors: each hue, a darker variant and a lighter variant.
pub(crate) const CLASS_COLOR_COUNT: usize = 3 * CLASS_HUES.len();

/// An sRGB color, which `Display` prints as `#rrggbb`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Color {
    channels: [u8; 3],
}

impl Color {
    pub const GRAY: Self = Self::from_hex(0x8a_939c);
    pub const BLUE: Self = Self::from_hex(CLASS_HUES[0]);
    pub const ORANGE: Self = Self::from_hex(CLASS_HUES[1]);
    const WHITE: Self = Self::from_hex(0xff_ffff);
    const BLACK: Self = Self::from_hex(0);

    const fn from_hex(rgb: u32) -> Self {
        Self { channels: [(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8] }
    }

    /// Returns the color of a class. The colors repeat after [`CLASS_COLOR_COUNT`] classes.
    pub fn from_class(class: usize) -> Self {
        let hue = Self::from_hex(CLASS_HUES[class % CLASS_HUES.len()]);
        match class % CLASS_COLOR_COUNT / CLASS_HUES.len() {
            0 => hue,
            1 => hue.interpolate(Self::BLACK, 0.4),
            _ => hue.interpolate(Self::WHITE, 0.45),
        }
    }

    /// Returns a blue that darkens as `fraction` goes from 0 to 1, so that it also works in grayscale.
    pub fn from_sequential_scale(fraction: f64) -> Self {
        Self::from_hex(0xdd_ecf6).interpolate(Self::from_hex(0x08_519c), fraction)
    }

    /// The color of data that does not belong to a class.
    pub fn dark_blue() -> Self {
        Self::from_sequential_scale(0.9)
    }

    /// Returns a tint that is light enough behind dark text, for any `intensity` from 0 to 1.
    pub fn tint(self, intensity: f64) -> Self {
        Self::WHITE.interpolate(self, 0.04 + 0.36 * intensity.clamp(0.0, 1.0))
    }

    /// Interpolates linearly towards `target`. `fraction` is clamped to [0, 1], and NaN counts as 0.
    fn interpolate(self, target: Self, fraction: f64) -> Self {
        let fraction = if fraction > 0.0 { fraction.min(1.0) } else { 0.0 };
        let channels = std::array::from_fn(|channel| {
            let start = f64::from(self.channels[channel]);
            let end = f64::from(target.channels[channel]);
            (start * (1.0 - fraction) + end * fraction).round() as u8
        });
        Self { channels }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.channels;
        write!(formatter, "#{red:02x}{green:02x}{blue:02x}")
    }
}
