//! Dates and times of day. chrono parses the fields; this module only lists the accepted formats.

use std::borrow::Cow;
use std::sync::LazyLock;

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{NaiveDate, NaiveTime, Timelike, Weekday};
use tree_model::DateOrder;

pub const SECONDS_PER_DAY: f64 = 86_400.0;
/// Without a `first_year`, two-digit years in this range are ambiguous. Lower ones are after 2000.
const AMBIGUOUS_YEARS: std::ops::RangeInclusive<i32> = 36..=68;
const DEFAULT_FIRST_YEAR: i32 = 1969;

type Formats = LazyLock<Vec<Vec<Item<'static>>>>;

fn compile_formats(formats: &[&'static str]) -> Vec<Vec<Item<'static>>> {
    formats.iter().map(|format| StrftimeItems::new(format).collect()).collect()
}

// `split_date` joins the fields with `/`. `%Y` takes two digits as well as four.
static YEAR_FIRST: Formats = LazyLock::new(|| compile_formats(&["%Y/%m/%d", "%Y/%B/%d"]));
static DAY_FIRST: Formats = LazyLock::new(|| compile_formats(&["%d/%m/%Y", "%d/%B/%Y"]));
static MONTH_FIRST: Formats = LazyLock::new(|| compile_formats(&["%m/%d/%Y", "%B/%d/%Y"]));
static TIMES: Formats = LazyLock::new(|| {
    compile_formats(&["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H.%M.%S%.f"])
});
static OFFSETS: Formats = LazyLock::new(|| compile_formats(&["%#z"]));

fn parse_first_match(text: &str, formats: &Formats) -> Option<Parsed> {
    formats.iter().find_map(|items| {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, text, items.iter()).ok().map(|()| parsed)
    })
}

/// A date and time whose field order may still be undecided.
pub struct DateText {
    /// The three fields, joined by `/`.
    fields: String,
    /// `None` if the text alone does not show the order.
    fixed_order: Option<DateOrder>,
    /// The conventional order of this format, which applies unless another is given.
    pub conventional_order: Option<DateOrder>,
    pub has_short_year: bool,
    seconds_of_day: f64,
}

/// The value of a date.
#[derive(Clone, Copy, PartialEq)]
pub struct Instant {
    /// Since 1970.
    pub seconds: f64,
    /// Whether its two-digit year could be in either century.
    pub is_century_ambiguous: bool,
}

impl DateText {
    /// Returns `None` if `text` is not three date fields and an optional time.
    pub fn new(text: &str) -> Option<Self> {
        // A time starts at the digits before its first colon, or is the last word.
        let time_start = text
            .find(':')
            .map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
        if let Some((date, time)) = time_start.map(|start| text.split_at(start)) {
            return Self::split_date(
                date.strip_suffix('T').unwrap_or(date),
                parse_zoned_time(time)?,
            );
        }
        Self::split_date(text, 0.0).or_else(|| {
            let (date, time) = text.rsplit_once(' ')?;
            Self::split_date(date, parse_time(time)?)
        })
    }

    fn split_date(text: &str, seconds_of_day: f64) -> Option<Self> {
        const SEPARATORS: [char; 11] =
            ['-', '/', '.', ' ', ',', '年', '月', '日', '년', '월', '일'];
        let mut fields = text
            .split(SEPARATORS)
            .filter(|field| !field.is_empty())
            .skip_while(|field| field.parse::<Weekday>().is_ok());
        let [first, second, third] = [fields.next()?, fields.next()?, fields.next()?];
        let is_name = |field: &str| field.starts_with(char::is_alphabetic);
        let is_long_year = |field: &str| field.len() == 4 && !is_name(field);
        let has_short_year = !is_long_year(first) && !is_long_year(third);
        let has_month_name = is_name(first) || is_name(second);
        // Codes such as 1.2.10 or 5-3-12 are not dates.
        let is_code = has_short_year
            && !has_month_name
            && !text.contains('/')
            && [first, second, third].iter().any(|field| field.len() != 2);
        if is_code || fields.next().is_some() || text.contains('+') {
            return None;
        }
        let fixed_order = if is_long_year(first) || text.contains(['年', '년']) {
            Some(DateOrder::YearFirst)
        } else if is_name(first) {
            Some(DateOrder::MonthFirst)
        } else {
            (is_name(second) && !has_short_year).then_some(DateOrder::DayFirst)
        };
        let conventional_order =
            (is_name(second) || text.contains('.')).then_some(DateOrder::DayFirst);
        let fields = [first, second, third].join("/");
        Some(Self { fields, fixed_order, conventional_order, has_short_year, seconds_of_day })
    }

    pub fn depends_on_order(&self) -> bool {
        self.fixed_order.is_none()
    }

    /// Returns `None` if the date is not valid in `order`.
    pub fn resolve(&self, order: DateOrder, first_year: Option<i32>) -> Option<Instant> {
        let has_month_name = self.fields.contains(char::is_alphabetic);
        let (formats, year_text) = match self.fixed_order.unwrap_or(order) {
            DateOrder::YearFirst => (&YEAR_FIRST, self.fields.split('/').next()?),
            DateOrder::MonthFirst if self.fixed_order.is_some() || !has_month_name => {
                (&MONTH_FIRST, self.fields.rsplit('/').next()?)
            }
            _ => (&DAY_FIRST, self.fields.rsplit('/').next()?),
        };
        if year_text.len() != if self.has_short_year { 2 } else { 4 } {
            return None;
        }
        let parsed = parse_first_match(&self.fields, formats)?;
        let mut year = parsed.year()?;
        let is_century_ambiguous =
            self.has_short_year && first_year.is_none() && AMBIGUOUS_YEARS.contains(&year);
        if self.has_short_year {
            let first_year = first_year.unwrap_or(DEFAULT_FIRST_YEAR);
            year = first_year.saturating_add((year - first_year.rem_euclid(100)).rem_euclid(100));
        }
        let date = NaiveDate::from_ymd_opt(year, parsed.month()?, parsed.day()?)?;
        Some(Instant {
            seconds: to_epoch_seconds(date) + self.seconds_of_day,
            is_century_ambiguous,
        })
    }
}

pub fn to_epoch_seconds(date: NaiveDate) -> f64 {
    date.and_time(NaiveTime::MIN).and_utc().timestamp() as f64
}

/// Returns the ISO 8601 text of a typed date or time.
#[cfg(any(feature = "parquet", feature = "xlsx"))]
pub fn format_seconds(seconds: f64, time: tree_model::TemporalType) -> String {
    match chrono::DateTime::from_timestamp_micros((seconds * 1e6).round() as i64) {
        None => seconds.to_string(),
        Some(instant) if time == tree_model::TemporalType::TimeOfDay => instant.time().to_string(),
        Some(instant) if instant.time() == NaiveTime::MIN => instant.date_naive().to_string(),
        Some(instant) => instant.naive_utc().to_string(),
    }
}

/// Returns the seconds since midnight.
pub fn parse_time(text: &str) -> Option<f64> {
    let text = text.trim_end();
    let text: Cow<str> =
        if text.contains(',') { text.replace(',', ".").into() } else { text.into() };
    // chrono takes one digit for a minute or a second, which would make 1.2.10 and 3:1 times.
    let mut fields = text.split([':', '.']).skip(1).take(if text.contains(':') { 1 } else { 2 });
    if !fields.all(|field| field.bytes().take_while(u8::is_ascii_digit).count() == 2) {
        return None;
    }
    if matches!(&*text, "24:00" | "24:00:00") {
        return Some(SECONDS_PER_DAY);
    }
    let time = parse_first_match(&text, &TIMES)?.to_naive_time().ok()?;
    Some(f64::from(time.num_seconds_from_midnight()) + f64::from(time.nanosecond()) / 1e9)
}

/// As [`parse_time`], in UTC if `text` names a zone.
fn parse_zoned_time(text: &str) -> Option<f64> {
    fn trim_zone_name(text: &str) -> &str {
        ["Z", "UTC", "GMT"].iter().fold(text, |text, zone| text.trim_end_matches(zone)).trim_end()
    }
    let text = trim_zone_name(text);
    let Some(sign) = text.find(['+', '-']) else { return parse_time(text) };
    let digits = &text[sign + 1..];
    // chrono needs two digits for the hours.
    let padding = if digits.find(':').unwrap_or(digits.len()) % 2 == 1 { "0" } else { "" };
    let offset = format!("{}{padding}{digits}", &text[sign..=sign]);
    let offset = parse_first_match(&offset, &OFFSETS)?.to_fixed_offset().ok()?;
    Some(parse_time(trim_zone_name(&text[..sign]))? - f64::from(offset.local_minus_utc()))
}

#[test]
fn zone_offset_is_parsed_in_each_format() {
    for (zone, hours) in [
        ("+01:00", 11.0),
        ("+1:00", 11.0),
        ("+0100", 11.0),
        ("+2", 10.0),
        ("-03", 15.0),
        ("+530", 6.5),
    ] {
        assert_eq!(parse_zoned_time(&format!("12:00{zone}")), Some(hours * 3600.0), "{zone}");
    }
    assert_eq!(["12:00+1:75", "12:00+25", "12:00+1:5"].map(parse_zoned_time), [None; 3]);
}
