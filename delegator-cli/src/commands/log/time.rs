//! Times as people type them. One that could mean two things is refused, since it may decide what is erased.

use std::str::FromStr;

use delegator_core::Timestamp;
use jiff::{
    Span, ZonedDateTime,
    civil::{Date, DateTime, Weekday},
    fmt::temporal::Pieces,
    tz::{AmbiguousOffset, TimeZone},
};

const FORMS: &str = "write it as 2026-12-22, 2026-12-22 14:00, 2026-12-22T14:00+01:00, 3d, 2h30m, yesterday or tuesday";
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

#[derive(Clone, Copy, Debug)]
pub(super) struct Time(pub(super) Timestamp);

impl FromStr for Time {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let millis = parse(typed.trim(), &ZonedDateTime::now())?.as_millisecond();
        Ok(Self(Timestamp::from_millis(u64::try_from(millis).unwrap_or(0))))
    }
}

fn parse(typed: &str, now: &ZonedDateTime) -> Result<jiff::Timestamp, String> {
    let numbers: Vec<_> =
        typed.split([' ', 'T']).next().unwrap_or_default().split(['-', '/', '.']).collect();
    let is_date = numbers.len() > 1 && numbers.iter().all(|part| part.parse::<u32>().is_ok());
    match typed.to_lowercase().as_str() {
        "now" => Ok(now.timestamp()),
        _ if is_date && numbers[0].len() == 4 => date_and_time(typed, now),
        _ if is_date => Err(format!(
            "it is ambiguous, since day, month and year are written in different orders; {FORMS}"
        )),
        bare if !bare.is_empty() && bare.bytes().all(|byte| byte.is_ascii_digit()) => {
            Err(format!("a bare number is ambiguous; {FORMS}"))
        }
        word => match day_named(word, now)? {
            Some(day) => day
                .to_zoned_datetime(now.time_zone().clone())
                .map(|start| start.timestamp())
                .map_err(out_of_range),
            None => ago(typed, now),
        },
    }
}

/// A weekday is the last one that has begun.
fn day_named(word: &str, now: &ZonedDateTime) -> Result<Option<Date>, String> {
    let name = word.strip_prefix("last ").unwrap_or(word);
    let weekday = (0..).zip(WEEKDAYS).find(|(_, day)| name.len() >= 3 && day.starts_with(name));
    let weekday = weekday.and_then(|(number, _)| Weekday::from_monday_zero_offset(number).ok());
    match (word, weekday) {
        ("today", _) => Ok(Some(now.date())),
        ("yesterday", _) => now.date().yesterday().map(Some).map_err(out_of_range),
        (_, Some(weekday)) if weekday == now.weekday() && name == word => {
            Err("it is ambiguous, since that is today; write `today`, or put `last` before it"
                .into())
        }
        (_, Some(weekday)) => now.date().nth_weekday(-1, weekday).map(Some).map_err(out_of_range),
        (_, None) => Ok(None),
    }
}

fn ago(typed: &str, now: &ZonedDateTime) -> Result<jiff::Timestamp, String> {
    let units = typed.split(|character: char| !character.is_alphabetic());
    if units.into_iter().any(|unit| unit == "M") {
        return Err("`M` is ambiguous; write `min` for minutes or `mo` for months".into());
    }
    let span: Span = typed.to_lowercase().parse().map_err(|_| format!("it is no time; {FORMS}"))?;
    now.checked_sub(span.abs()).map(|then| then.timestamp()).map_err(out_of_range)
}

fn date_and_time(typed: &str, now: &ZonedDateTime) -> Result<jiff::Timestamp, String> {
    let (date, rest) = typed.split_at(typed.find([' ', 'T']).unwrap_or(typed.len()));
    let date = Date::strptime("%Y-%m-%d", date.replace(['/', '.'], "-"))
        .map_err(|_| format!("there is no such date; {FORMS}"))?;
    let rest = rest.trim_start_matches([' ', 'T']);
    let zone_at =
        rest.find(|character: char| !(character.is_ascii_digit() || ":.".contains(character)));
    let (time, zone) = rest.split_at(zone_at.unwrap_or(rest.len()));
    let padding = if time.find(':') == Some(1) { "0" } else { "" };
    let local = match time {
        "" => date.into(),
        time => date.to_datetime(
            format!("{padding}{time}")
                .parse()
                .map_err(|_| format!("the time of day must be from 00:00 to 23:59; {FORMS}"))?,
        ),
    };
    let zone = match zone.trim().trim_matches(['[', ']']) {
        "" => now.time_zone().clone(),
        "Z" | "z" | "UTC" | "utc" | "GMT" => TimeZone::UTC,
        offset if offset.starts_with(['+', '-']) => fixed_zone(local, zone.trim())?,
        name if name.contains('/') => TimeZone::get(name).map_err(|_| "this machine knows no such time zone")?,
        _ => return Err("it is ambiguous, since a zone's abbreviation can stand for several; write the hour from 0 to 23, and then an offset such as +01:00 or a name such as Europe/Paris".into()),
    };
    let instant = zone.to_ambiguous_timestamp(local);
    match instant.offset() {
        AmbiguousOffset::Fold { before, after } if !time.is_empty() => Err(format!(
            "it is ambiguous, since the clocks went back and showed it twice; add {} or {}",
            offset(before),
            offset(after)
        )),
        AmbiguousOffset::Gap { .. } if !time.is_empty() => Err(
            "it is ambiguous, since the clocks went forward past it; add an offset such as +01:00"
                .into(),
        ),
        _ => instant.compatible().map_err(out_of_range),
    }
}

fn fixed_zone(local: DateTime, offset: &str) -> Result<TimeZone, String> {
    let whole = format!("{local}{offset}");
    let offset = Pieces::parse(&whole).ok().and_then(|pieces| pieces.to_numeric_offset());
    offset.map(TimeZone::fixed).ok_or_else(|| format!("there is no such offset; {FORMS}"))
}

fn offset(offset: jiff::tz::Offset) -> String {
    let (sign, minutes) =
        (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs() / 60);
    format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
}

fn out_of_range(_: jiff::Error) -> String {
    "it is out of range".into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Noon on Thursday, 31 December 2026, in a zone that is like Berlin's.
    fn parsed(typed: &str) -> Result<String, String> {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").map_err(out_of_range)?;
        let now = "2026-12-31T11:00Z"
            .parse::<jiff::Timestamp>()
            .map_err(out_of_range)?
            .to_zoned_datetime(zone);
        parse(typed, &now).map(|instant| instant.to_string())
    }

    #[test]
    fn times_are_read_as_people_type_them() {
        for (typed, meant) in [
            ("2026-12-22", "2026-12-21T23:00:00Z"),
            ("2026/12/22", "2026-12-21T23:00:00Z"),
            ("2026-7-4", "2026-07-03T22:00:00Z"),
            ("2026-12-22 9:30", "2026-12-22T08:30:00Z"),
            ("2026-12-22 14:00:05.250", "2026-12-22T13:00:05.25Z"),
            ("2026-12-22T14:00Z", "2026-12-22T14:00:00Z"),
            ("2026-12-22 14:00 UTC", "2026-12-22T14:00:00Z"),
            ("2026-12-22 UTC", "2026-12-22T00:00:00Z"),
            ("2026-12-22T14:00:00-05:00", "2026-12-22T19:00:00Z"),
            ("2026-12-22 14:00 +0530", "2026-12-22T08:30:00Z"),
            ("2026-10-25 02:30+01:00", "2026-10-25T01:30:00Z"),
            ("3d", "2026-12-28T11:00:00Z"),
            ("3 days ago", "2026-12-28T11:00:00Z"),
            ("2h30m", "2026-12-31T08:30:00Z"),
            ("1mo", "2026-11-30T11:00:00Z"),
            ("now", "2026-12-31T11:00:00Z"),
            ("today", "2026-12-30T23:00:00Z"),
            ("Yesterday", "2026-12-29T23:00:00Z"),
            ("tue", "2026-12-28T23:00:00Z"),
            ("last Thursday", "2026-12-23T23:00:00Z"),
        ] {
            assert_eq!(parsed(typed).as_deref(), Ok(meant), "{typed}");
        }
    }

    #[test]
    fn one_that_could_mean_two_things_is_refused_by_name() {
        for typed in [
            "01/02/2026",
            "1.2.26",
            "12-22",
            "3",
            "20261222",
            "3M",
            "thursday",
            "2026-10-25 02:30",
            "2026-03-29 02:30",
            "2026-12-22 14:00 CST",
            "2026-12-22 2:00 pm",
        ] {
            assert!(parsed(typed).is_err_and(|why| why.contains("ambiguous")), "{typed}");
        }
        for typed in [
            "",
            "soon",
            "2026-02-30",
            "2026-12",
            "2026-12-22 25:00",
            "99999y",
            "2026-12-22 14:00+99",
            "é",
        ] {
            assert!(parsed(typed).is_err(), "{typed}");
        }
    }
}
