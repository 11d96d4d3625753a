//! A stream of numbers, each in about as many bits as it has, least significant bit first.

/// About how many bits the numbers in one position have had. The next one stores its width as a change from that.
#[derive(Clone, Copy, Default)]
pub struct Width(u8);

impl Width {
    /// Goes halfway to a width that is near, so as not to follow the noise.
    fn follow(&mut self, width: u32) {
        const NEAR: i32 = 5;
        let change = width as i32 - i32::from(self.0);
        let halfway = width > 0 && change.abs() <= NEAR;
        self.0 = self.0.wrapping_add_signed(if halfway { change / 2 } else { change } as i8);
    }
}

/// A change of width of 64 either way takes this many leading zeros.
const MAX_ZEROS: u32 = 7;

fn zigzag(signed: i64) -> u64 {
    ((signed << 1) ^ (signed >> 63)) as u64
}

fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}

fn low_bits(value: u64, count: u32) -> u64 {
    value & ((1 << count) - 1)
}

pub struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
}

impl BitWriter {
    pub fn after(bytes: Vec<u8>) -> Self {
        Self { bytes, pending: 0, pending_bits: 0 }
    }

    #[inline]
    fn put(&mut self, value: u64, count: u32) {
        let value = low_bits(value, count);
        self.pending |= value << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= u64::BITS {
            self.bytes.extend(self.pending.to_le_bytes());
            self.pending_bits -= u64::BITS;
            self.pending = value >> (count - self.pending_bits);
        }
    }

    #[inline]
    fn unsigned(&mut self, value: u64, last: &mut Width) {
        // Most words are as expected, time after time. The rest of this function would write the same bit for them.
        if value == 0 && last.0 == 0 {
            return self.put(1, 1);
        }
        let width = u64::BITS - value.leading_zeros();
        let change = zigzag(i64::from(width) - i64::from(last.0)) + 1;
        let zeros = change.ilog2();
        self.put((change << 1 | 1) << zeros, 2 * zeros + 1);
        self.put(value, width.saturating_sub(1));
        last.follow(width);
    }

    #[inline]
    pub fn signed(&mut self, value: i64, last: &mut Width) {
        self.unsigned(zigzag(value), last);
    }

    /// A number that has no predecessor to take its width from.
    pub fn plain(&mut self, value: u64) {
        self.unsigned(value, &mut Width::default());
    }

    pub fn blob(&mut self, bytes: &[u8]) {
        self.plain(bytes.len() as u64);
        bytes.iter().for_each(|&byte| self.put(byte.into(), 8));
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize]);
        self.bytes
    }
}

/// Its methods return `None` where the bits are malformed.
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The next 121 bits at least, with zeros past the end.
    #[inline]
    fn peek(&self) -> u128 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let bits = match rest.first_chunk() {
            Some(whole) => u128::from_le_bytes(*whole),
            None => rest.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)),
        };
        bits >> (self.position % 8)
    }

    #[inline]
    fn unsigned(&mut self, last: &mut Width) -> Option<u64> {
        if last.0 == 0 && self.bytes.get(self.position / 8)? >> (self.position % 8) & 1 == 1 {
            self.position += 1;
            return Some(0);
        }
        let bits = self.peek();
        let zeros = (bits as u64).trailing_zeros();
        if zeros > MAX_ZEROS {
            return None;
        }
        let change = 1 << zeros | low_bits(bits as u64 >> (zeros + 1), zeros);
        let width = (i64::from(last.0) + unzigzag(change - 1)) as u32;
        let stored = width.saturating_sub(1);
        self.position += 2 * zeros as usize + 1;
        if width > u64::BITS || self.position + stored as usize > self.bytes.len() * 8 {
            return None;
        }
        self.position += stored as usize;
        last.follow(width);
        Some(u64::from(width > 0) << stored | low_bits((bits >> (2 * zeros + 1)) as u64, stored))
    }

    #[inline]
    pub fn signed(&mut self, last: &mut Width) -> Option<i64> {
        self.unsigned(last).map(unzigzag)
    }

    /// A plain number, which may be `most` at most.
    pub fn count(&mut self, most: usize) -> Option<usize> {
        usize::try_from(self.plain()?).ok().filter(|&count| count <= most)
    }

    pub fn plain(&mut self) -> Option<u64> {
        self.unsigned(&mut Width::default())
    }

    pub fn blob(&mut self) -> Option<Vec<u8>> {
        let length = self.count(self.bytes.len())?;
        if self.position + length * 8 > self.bytes.len() * 8 {
            return None;
        }
        let bytes = (0..length).map(|_| {
            let byte = self.peek() as u8;
            self.position += 8;
            byte
        });
        Some(bytes.collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn numbers_of_every_width_come_back(shifted in prop::collection::vec((any::<i64>(), 0..64), 0..50)) {
            let numbers = shifted.iter().map(|(number, shift)| number >> shift);
            let numbers: Vec<i64> = numbers.chain([0, i64::MIN, 0, i64::MAX]).collect();
            let (mut writer, mut width) = (BitWriter::after(Vec::new()), Width::default());
            numbers.iter().for_each(|&number| writer.signed(number, &mut width));
            writer.blob(b"end");

            let bytes = writer.finish();
            let (mut reader, mut width) = (BitReader::new(&bytes), Width::default());
            for number in numbers {
                prop_assert_eq!(reader.signed(&mut width).unwrap(), number);
            }
            prop_assert_eq!(reader.blob().unwrap(), b"end");
            prop_assert!(reader.plain().is_none());
        }
    }
}
