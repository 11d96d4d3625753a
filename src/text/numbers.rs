//! Numbers in sentences and tables.

/// `1 channel`, `6 channels`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `1.25`, or `<0.01` for what would pass for nothing. Whole numbers are simply rounded.
pub fn decimal(number: f64, decimals: usize) -> String {
    let step = 10_f64.powi(-(decimals as i32));
    match decimals > 0 && number > 0.0 && number < step / 2.0 {
        true => format!("<{step:.decimals$}"),
        false => format!("{number:.decimals$}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_zero_is_written_as_zero() {
        assert_eq!([0.0, 0.0015, 0.005, 1.254].map(|number| decimal(number, 2)), ["0.00", "<0.01", "0.01", "1.25"]);
    }
}
