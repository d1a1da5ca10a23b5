//! Parsers for the values of flags. Each error follows clap's own "invalid value" message.

use std::path::{Path, PathBuf};
use std::time::Duration;

/// The values of `--format`, for a command that has only these.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

/// Any percentage from 0 up, with or without its sign.
pub fn percentage(text: &str) -> Result<f64, String> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite() && *value >= 0.0)
        .ok_or_else(|| "expected a percentage, such as 2.5".to_owned())
}

/// A percentage of a whole.
pub fn share(text: &str) -> Result<f64, String> {
    percentage(text)
        .ok()
        .filter(|&value| value <= 100.0)
        .ok_or_else(|| "expected a percentage from 0 to 100".to_owned())
}

/// `90`, `90s`, `1.5m` or `1h`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let units = [
        ("ms", 0.001),
        ("s", 1.0),
        ("m", 60.0),
        ("min", 60.0),
        ("h", 3600.0),
        ("", 1.0),
    ];
    let seconds =
        |(unit, length): (&str, f64)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * length);
    (units.into_iter().find_map(seconds))
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| "expected a time, such as 90s or 5m".to_owned())
}

/// A time that is long enough to record.
pub fn length(text: &str) -> Result<Duration, String> {
    Some(duration(text)?)
        .filter(|it| !it.is_zero())
        .ok_or_else(|| "expected a time above 0".to_owned())
}

/// `KEY=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or_else(|| "expected two parts joined by `=`".to_owned())
}

/// `FILE`, `FILE:LINE`, or `FILE:LINE:COLUMN` as compilers print it. A file of that name wins.
pub fn file_and_line(text: &str) -> Result<(PathBuf, Option<u32>), String> {
    let mut file = text.strip_suffix(':').unwrap_or(text);
    let mut line = None;
    while let Some((rest, last)) = file.rsplit_once(':').filter(|_| !Path::new(file).exists()) {
        let Ok(number) = last.parse() else { break };
        (file, line) = (rest, Some(number));
    }
    if line == Some(0) {
        return Err("lines count from 1".to_owned());
    }
    Ok((file.into(), line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_may_have_its_sign_but_must_be_a_number_in_range() {
        assert_eq!([percentage("250%"), share("2.5")], [Ok(250.0), Ok(2.5)]);
        assert!(
            ["-1", "NaN", "inf", "101", ""]
                .iter()
                .all(|text| share(text).is_err())
        );
    }

    #[test]
    fn a_place_is_a_file_with_or_without_a_line() {
        for text in ["C:/a.c:12", "C:/a.c:12:7", "C:/a.c:12:7:"] {
            assert_eq!(file_and_line(text), Ok(("C:/a.c".into(), Some(12))));
        }
        assert_eq!(file_and_line("a.c"), Ok(("a.c".into(), None)));
        assert!(file_and_line("a.c:0").is_err());
    }
}
