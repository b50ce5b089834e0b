//! A cron expression in a time zone.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use postern_api::{Error, Result, Timing};

const TIMES_SHOWN: usize = 5;

pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

/// The caller's `TZ`, else the system's zone.
pub fn zone_of(caller: &postern_gateway::Caller) -> String {
    let named = caller.variable("TZ").and_then(|name| TimeZone::get(name.trim_start_matches(':')).ok());
    named.unwrap_or_else(TimeZone::system).iana_name().unwrap_or("UTC").to_owned()
}

impl Schedule {
    pub fn new(expression: &str, zone: &str) -> Result<Self> {
        let invalid = |reason: String| {
            Error::invalid(format!("`{expression}` is not a schedule: {reason}")).in_field("schedule")
        };
        let fields = expression.split_whitespace().count();
        if fields != 5 && !expression.trim().starts_with('@') {
            return Err(invalid(format!(
                "it needs 5 fields (minute, hour, day of the month, month, weekday), and has {fields}"
            )));
        }
        // A time of day that a change of daylight saving removes runs right after it, and one that it repeats runs once.
        // Only a schedule for every hour goes by the hours as they pass.
        let hourly = expression.split_whitespace().nth(1) == Some("*")
            || expression.trim().eq_ignore_ascii_case("@hourly");
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .fixed_time_rule(if hourly { FixedTimeRule::NoWildcard } else { FixedTimeRule::All })
            .build();
        let cron = parser
            .parse(expression)
            .map_err(|error| invalid(blame(&parser, expression).unwrap_or_else(|| error.to_string())))?;
        let schedule = Self { cron, zone: TimeZone::get(zone).map_err(Error::failed)? };
        match schedule.after(postern_store::get_unix_millis()) {
            Some(_) => Ok(schedule),
            None => Err(invalid("that day never comes".into())),
        }
    }

    pub fn after(&self, at: i64) -> Option<i64> {
        let from = Timestamp::from_second(at.div_euclid(1000)).ok()?.to_zoned_datetime(self.zone.clone());
        Some(self.cron.find_next_occurrence(&from, false).ok()?.timestamp().as_millisecond())
    }

    pub fn timing(&self, first: Option<i64>) -> Timing {
        Timing {
            description: self.cron.describe().trim_end_matches('.').to_owned(),
            zone: self.zone.iana_name().unwrap_or("UTC").to_owned(),
            next: std::iter::successors(first, |at| self.after(*at)).take(TIMES_SHOWN).collect(),
        }
    }
}

/// The first field that is wrong by itself.
fn blame(parser: &CronParser, expression: &str) -> Option<String> {
    const FIELDS: [&str; 5] = [
        "a minute (0 to 59)",
        "an hour (0 to 23)",
        "a day of the month (1 to 31)",
        "a month (1 to 12)",
        "a weekday (0 to 7, or SUN to SAT)",
    ];
    let words = expression.split_whitespace().filter(|word| !word.starts_with('@'));
    words.zip(FIELDS).enumerate().find_map(|(index, (word, field))| {
        let mut alone = ["*"; 5];
        alone[index] = word;
        parser
            .parse(&alone.join(" "))
            .err()
            .map(|_| format!("`{word}` is not {field}, nor a list, range or step of those"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(expression: &str, zone: &str, from: &str) -> Vec<String> {
        let schedule = Schedule::new(expression, zone).unwrap();
        let next = schedule.timing(schedule.after(from.parse::<Timestamp>().unwrap().as_millisecond())).next;
        next.iter()
            .take(4)
            .map(|at| Timestamp::from_millisecond(*at).unwrap().strftime("%d %H:%M").to_string())
            .collect()
    }

    #[test]
    fn daylight_saving_neither_skips_nor_doubles_a_run() {
        for (expression, from, expected) in [
            ("30 2 * * *", "2027-03-27T00:00Z", ["27 01:30", "28 01:00", "29 00:30", "30 00:30"]),
            ("30 2 * * *", "2027-10-30T00:00Z", ["30 00:30", "31 00:30", "01 01:30", "02 01:30"]),
            ("30 2,14 * * *", "2027-03-28T00:00Z", ["28 01:00", "28 12:30", "29 00:30", "29 12:30"]),
            ("30 2,14 * * *", "2027-10-31T00:00Z", ["31 00:30", "31 13:30", "01 01:30", "01 13:30"]),
            ("0 * * * *", "2027-03-27T23:30Z", ["28 00:00", "28 01:00", "28 02:00", "28 03:00"]),
            ("0 * * * *", "2027-10-30T23:30Z", ["31 00:00", "31 01:00", "31 02:00", "31 03:00"]),
            ("0 */2 * * *", "2027-03-27T22:30Z", ["27 23:00", "28 01:00", "28 02:00", "28 04:00"]),
            ("0 */2 * * *", "2027-10-30T21:30Z", ["30 22:00", "31 00:00", "31 03:00", "31 05:00"]),
            ("*/30 2 * * *", "2027-03-28T00:00Z", ["28 01:00", "29 00:00", "29 00:30", "30 00:00"]),
            ("*/30 2 * * *", "2027-10-30T23:00Z", ["31 00:00", "31 00:30", "01 01:00", "01 01:30"]),
        ] {
            assert_eq!(times(expression, "Europe/Berlin", from), expected, "{expression} from {from}");
        }
    }

    #[test]
    fn a_bad_expression_is_refused_with_its_cause() {
        for (expression, cause) in
            [("0 9 * *", "and has 4"), ("0 25 * * *", "`25` is not an hour"), ("0 0 30 2 *", "never comes")]
        {
            let message = Schedule::new(expression, "UTC").err().unwrap().message;
            assert!(message.contains(cause), "{message}");
        }
    }
}
