//! Everything that is printed. No text from a server reaches the terminal as a control sequence.

pub use postern_api::visible as printable;
use serde::Serialize;
use std::io::{IsTerminal, Write};
use unicode_width::UnicodeWidthStr;

const WIDEST_CELL: usize = 72;

pub fn print_line(text: &str) {
    write(&printable(text));
}

/// Nobody is left to tell if stdout has closed, as it does under `| head`.
pub fn write(text: &str) {
    drop(writeln!(std::io::stdout(), "{text}"));
}

pub fn print_error(text: &str) {
    drop(writeln!(std::io::stderr(), "{}", printable(text)));
}

pub fn json(value: &impl Serialize) {
    json_text(&serde_json::to_string_pretty(value).unwrap_or_default());
}

pub fn json_text(text: &str) {
    if std::io::stdout().is_terminal() { print_line(text) } else { write(text) }
}

/// Aligned columns, one line a row.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>, if_empty: &str) {
    let rows: Vec<[String; N]> = rows
        .into_iter()
        .map(|row| row.map(|cell| printable(&cell.split_whitespace().collect::<Vec<_>>().join(" "))))
        .collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    for row in &rows {
        let cells = row.iter().zip(widths).filter(|(_, width)| *width > 0);
        write(
            cells
                .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)))
                .collect::<String>()
                .trim_end(),
        );
    }
    if rows.is_empty() && !if_empty.is_empty() {
        print_error(if_empty);
    }
}

/// The start of a long text, for a table.
pub fn truncate_cell(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    match line.char_indices().nth(WIDEST_CELL) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

pub fn time(milliseconds: i64) -> String {
    let at = jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default();
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A `-` stands for standard input.
pub fn or_input(text: String) -> std::io::Result<String> {
    if text == "-" { std::io::read_to_string(std::io::stdin()) } else { Ok(text) }
}

pub fn can_prompt() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Escape and Ctrl+C end a prompt with this error.
pub fn prompted<T>(answer: std::io::Result<T>) -> postern_api::Result<T> {
    answer.map_err(|error| match error.kind() {
        std::io::ErrorKind::Interrupted => {
            postern_api::Error::new(postern_api::ErrorCode::Cancelled, "cancelled")
        }
        _ => error.into(),
    })
}

/// The line is cleared at the end.
pub fn progress(done: u64, total: u64) {
    status_line(&if done < total { format!("{done} of {total} calls") } else { String::new() });
}

/// On a terminal only. Each takes the place of the one before.
pub fn status_line(text: &str) {
    if std::io::stderr().is_terminal() {
        drop(write!(std::io::stderr(), "\r{text:40}\r"));
    }
}
