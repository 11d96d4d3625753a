//! Turns the bytes of a user's text file into text. Every reader of such a file goes through here.

use std::io::{self, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER_BYTES: usize = 64 << 10;

/// `bytes` as UTF-8, without a leading byte order mark. They are UTF-16 if that mark says so, and otherwise UTF-8, in
/// which invalid bytes become U+FFFD.
pub fn decoded(bytes: impl Read) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).strip_bom(true);
    builder.build_with_buffer(bytes, vec![0; BUFFER_BYTES]).expect("the buffer holds a character")
}

/// All of a file's text. It stops with an error as soon as there are more than `max_bytes`.
pub fn read_text(bytes: impl Read, max_bytes: u64) -> io::Result<String> {
    let mut text = Vec::new();
    if decoded(bytes).take(max_bytes + 1).read_to_end(&mut text)? as u64 > max_bytes {
        let limit = humansize::format_size(max_bytes, humansize::DECIMAL);
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than the limit of {limit}")));
    }
    String::from_utf8(text).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_gives_the_same_text() {
        let marked = "\u{feff}µs = 1\r\n";
        let utf_16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect::<Vec<_>>();
        for bytes in [marked[3..].into(), marked.into(), utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)] {
            assert_eq!(read_text(&bytes[..], 9).unwrap(), "µs = 1\r\n");
        }
        assert_eq!(read_text(&b"# \xb5s"[..], 9).unwrap(), "# \u{fffd}s");
    }

    #[test]
    fn endless_input_is_refused_at_the_limit() {
        assert_eq!(
            read_text(io::repeat(0xff), 64_000).unwrap_err().to_string(),
            "it is larger than the limit of 64 kB"
        );
    }
}
