//! Names of PMUs with their numbers left open.

use serde::Deserialize;

/// `uncore_imc_{}`, where `{}` stands for decimal digits and `{x}` for hexadecimal ones. Nothing else is
/// left open, because `uncore_imc_*` would take in the free-running units and count the traffic twice.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct PmuPattern(pub String);

impl PmuPattern {
    /// The numbers in `name`, if it matches.
    pub fn numbers(&self, mut name: &str) -> Option<Vec<u64>> {
        let (mut pattern, mut numbers) = (self.0.as_str(), Vec::new());
        while let Some((literal, rest)) = pattern.split_once('{') {
            let (kind, rest) = rest.split_once('}')?;
            let radix = if kind == "x" { 16 } else { 10 };
            name = name.strip_prefix(literal)?;
            let (digits, after) = name.split_at(name.find(|c: char| !c.is_digit(radix)).unwrap_or(name.len()));
            numbers.push(u64::from_str_radix(digits, radix).ok()?);
            (pattern, name) = (rest, after);
        }
        (pattern == name).then_some(numbers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(pattern: &str, name: &str) -> Option<Vec<u64>> {
        PmuPattern(pattern.to_owned()).numbers(name)
    }

    #[test]
    fn only_digits_are_left_open() {
        assert_eq!(numbers("uncore_imc_{}", "uncore_imc_11"), Some(vec![11]));
        assert_eq!(numbers("uncore_imc", "uncore_imc"), Some(vec![]));
        assert_eq!(numbers("hisi_sccl{}_ddrc{}", "hisi_sccl3_ddrc1"), Some(vec![3, 1]));
        assert_eq!(numbers("ali_drw_{x}", "ali_drw_21a80"), Some(vec![0x21a80]));
        for other in ["uncore_imc_free_running_0", "uncore_imc_uclk_0", "uncore_imc_", "uncore_imc"] {
            assert_eq!(numbers("uncore_imc_{}", other), None, "{other}");
        }
    }
}
