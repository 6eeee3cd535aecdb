//! Dates and times in ISO 8601. Calendar libraries stop far short of the years that 64 bits can hold.

use arrow_schema::TimeUnit;

use super::scalar::{integer, quoted};

const DAY: i64 = 86_400;

pub fn date(days: i64, out: &mut Vec<u8>) {
    quoted(out, |out| write_date(days, out));
}

/// Arrow's `Date64` should hold whole days. One that does not is shown in full.
pub fn date_in_millis(millis: i64, out: &mut Vec<u8>) {
    match millis % (DAY * 1000) {
        0 => date(millis / (DAY * 1000), out),
        _ => timestamp(millis, TimeUnit::Millisecond, false, out),
    }
}

/// A value outside the day keeps its sign and all its hours.
pub fn time(ticks: i64, unit: TimeUnit, out: &mut Vec<u8>) {
    quoted(out, |out| write_clock(write_sign(ticks, out), unit, out));
}

pub fn timestamp(ticks: i64, unit: TimeUnit, utc: bool, out: &mut Vec<u8>) {
    let per_day = DAY * per_second(unit) as i64;
    quoted(out, |out| {
        write_date(ticks.div_euclid(per_day), out);
        out.push(b'T');
        write_clock(ticks.rem_euclid(per_day) as u64, unit, out);
        out.extend(utc.then_some(b'Z'));
    });
}

pub fn duration(ticks: i64, unit: TimeUnit, out: &mut Vec<u8>) {
    quoted(out, |out| {
        let ticks = write_sign(ticks, out);
        out.extend(b"PT");
        write_seconds(ticks, unit, 1, out);
        out.push(b'S');
    });
}

/// Each part has its own sign.
pub fn interval(months: i32, days: i32, ticks: i64, unit: TimeUnit, out: &mut Vec<u8>) {
    quoted(out, |out| {
        out.push(b'P');
        integer(months, out);
        out.push(b'M');
        integer(days, out);
        out.extend(b"DT");
        write_seconds(write_sign(ticks, out), unit, 1, out);
        out.push(b'S');
    });
}

fn per_second(unit: TimeUnit) -> u64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}

fn write_date(days: i64, out: &mut Vec<u8>) {
    let (year, month, day) = gregorian(days);
    out.extend((year > 9999).then_some(b'+'));
    write_padded(write_sign(year, out), 4, out);
    for part in [month, day] {
        out.push(b'-');
        write_padded(part as u64, 2, out);
    }
}

/// The year, month and day, from days since 1970. Years are counted from March, which puts each leap day last.
fn gregorian(days: i64) -> (i64, i64, i64) {
    const MARCH_OF_YEAR_0: i64 = -719_468;
    // In quarter days, centuries and years have whole lengths: 146,097 and 1,461.
    let quarters = 4 * (days - MARCH_OF_YEAR_0) + 3;
    let (century, in_century) = (quarters.div_euclid(146_097), quarters.rem_euclid(146_097) | 3);
    let (year, in_year) = (100 * century + in_century / 1461, in_century % 1461 / 4);
    // From March on, every five months have 153 days.
    let fifths = 5 * in_year + 2;
    let (month, day) = (fifths / 153 + 3, fifths % 153 / 5 + 1);
    if month > 12 { (year + 1, month - 12, day) } else { (year, month, day) }
}

fn write_clock(ticks: u64, unit: TimeUnit, out: &mut Vec<u8>) {
    let per_minute = 60 * per_second(unit);
    let minutes = ticks / per_minute;
    for part in [minutes / 60, minutes % 60] {
        write_padded(part, 2, out);
        out.push(b':');
    }
    write_seconds(ticks % per_minute, unit, 2, out);
}

/// The fraction has all of the unit's digits.
fn write_seconds(ticks: u64, unit: TimeUnit, width: usize, out: &mut Vec<u8>) {
    let per_second = per_second(unit);
    write_padded(ticks / per_second, width, out);
    if per_second > 1 {
        out.push(b'.');
        write_padded(ticks % per_second, per_second.ilog10() as usize, out);
    }
}

/// Gives the magnitude back.
fn write_sign(value: i64, out: &mut Vec<u8>) -> u64 {
    out.extend((value < 0).then_some(b'-'));
    value.unsigned_abs()
}

fn write_padded(value: u64, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}

#[cfg(test)]
mod tests {
    use super::gregorian;

    #[test]
    fn each_day_follows_the_one_before() {
        assert_eq!(gregorian(0), (1970, 1, 1));
        for days in -900_000..200_000 {
            let (year, month, day) = gregorian(days);
            let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            let length = [31, 28 + i64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month as usize - 1];
            let next = if day < length { (year, month, day + 1) } else { (year + month / 12, month % 12 + 1, 1) };
            assert_eq!(gregorian(days + 1), next);
        }
    }
}
