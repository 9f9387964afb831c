//! One checked file format for all saved state.
//!
//! ```
//! use trainyard_io::{Input, snapshot};
//!
//! const COUNTS: snapshot::Kind = snapshot::Kind::new("counts", 1);
//! let bytes = snapshot::to_bytes(COUNTS, &vec![3u64, 1, 4])?;
//! let counts: Vec<u64> = snapshot::load(Input::from_bytes("counts", bytes)?, COUNTS)?;
//! assert_eq!(counts, [3, 1, 4]);
//! # Ok::<(), trainyard_io::Error>(())
//! ```
//!
//! The header has a checksum of its own, so that a flipped bit in the kind, version or length is
//! reported as damage and not as something else.

mod stream;

use std::fmt;
use std::io::Read;
use std::path::Path;

use bincode::config::standard;
use bincode::error::EncodeError;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::stream::{read_with, write_with};
use crate::error::{Error, Fault, Place, Result};
use crate::{Input, IntoInput, limits, write_file};

const MAGIC: &[u8; 8] = b"\x89TRNYRD\n";
const NAME_BYTES: usize = 16;
const HEADER_BYTES: usize = MAGIC.len() + NAME_BYTES + 4 + 8 + 4;

/// What a snapshot holds, and the version of its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    name: &'static str,
    version: u32,
    /// The first version that [`load`] takes. Our own types tell their layouts apart themselves.
    oldest: u32,
}

impl Kind {
    /// A boosted model.
    pub const MODEL: Self = Self { oldest: 1, ..Self::new("model", 2) };
    /// Boosting between two rounds.
    pub const CHECKPOINT: Self = Self { oldest: 1, ..Self::new("checkpoint", 2) };
    /// Binned training data.
    pub const BINNED_DATA: Self = Self::new("binned data", 1);
    /// The state of a frame cache.
    pub const CACHE_STATE: Self = Self { oldest: 1, ..Self::new("cache state", 2) };
    /// Error counts.
    pub const TALLY: Self = Self::new("tally", 1);
    /// An n-gram model. It goes through [`write_with`] and [`read_with`], not through serde.
    pub const LANGUAGE_MODEL: Self = Self::new("language model", 1);

    /// A kind of your own. Raise `version` whenever the saved type's fields change, and read the
    /// older ones with [`open`]. A change in one of our types inside it needs neither.
    ///
    /// # Panics
    ///
    /// If `name` is longer than 16 bytes; in a `const`, that stops the build.
    pub const fn new(name: &'static str, version: u32) -> Self {
        assert!(name.len() <= NAME_BYTES, "a kind's name has at most 16 bytes");
        Self { name, version, oldest: version }
    }

    fn padded_name(self) -> [u8; NAME_BYTES] {
        std::array::from_fn(|index| self.name.as_bytes().get(index).copied().unwrap_or(0))
    }
}

/// Whether the input begins as a snapshot does. Nothing is consumed.
pub fn is_snapshot(input: &mut Input) -> Result<bool> {
    let head = input.peek(MAGIC.len())?;
    // One wrong byte is taken for damage, and a few right ones for truncation.
    let wrong = head.iter().zip(MAGIC).filter(|(found, expected)| found != expected).count();
    Ok(!head.is_empty() && wrong <= usize::from(head.len() == MAGIC.len()))
}

/// Saves `value`, atomically.
pub fn save<T: Serialize + ?Sized>(path: impl AsRef<Path>, kind: Kind, value: &T) -> Result<()> {
    let bytes = encode(kind, value).map_err(|fault| Place::file(path.as_ref()).error(fault))?;
    write_file(path, bytes)
}

/// The bytes that [`save`] writes.
pub fn to_bytes<T: Serialize + ?Sized>(kind: Kind, value: &T) -> Result<Vec<u8>> {
    encode(kind, value).map_err(|fault| Place::file(Path::new(kind.name)).error(fault))
}

/// Loads a value that was saved under `kind`: at any version so far of one of our kinds, and at
/// exactly the version of one of yours.
pub fn load<T: DeserializeOwned>(input: impl IntoInput, kind: Kind) -> Result<T> {
    let snapshot = open(input, kind)?;
    check_version(&snapshot.place, snapshot.version, kind)?;
    snapshot.decode()
}

fn check_version(place: &Place, version: u32, kind: Kind) -> Result<()> {
    if version < kind.oldest {
        let cause = format!(
            "the snapshot has version {version}, older than {}; `snapshot::open` reads it for \
             migrating",
            kind.oldest
        );
        return Err(place.clone().malformed(cause));
    }
    Ok(())
}

/// Reads and checks a snapshot of `kind`, at its version or any older one.
pub fn open(input: impl IntoInput, kind: Kind) -> Result<Snapshot> {
    let mut input = input.into_input()?;
    let (version, payload) = read_payload(&mut input, kind)?;
    Ok(Snapshot { place: input.place(), name: kind.name, version, payload })
}

/// A checked snapshot, whose version tells you which type to decode it as.
pub struct Snapshot {
    place: Place,
    name: &'static str,
    version: u32,
    payload: Vec<u8>,
}

impl Snapshot {
    /// The version that it was saved at.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The value. `T` must have the layout of that version.
    pub fn decode<T: DeserializeOwned>(self) -> Result<T> {
        decode(&self.payload).map_err(|cause| {
            self.place.malformed(format!("the snapshot holds no valid {}: {cause}", self.name))
        })
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = f.debug_struct("Snapshot");
        fields.field("kind", &self.name).field("version", &self.version).finish_non_exhaustive()
    }
}

fn check_length(length: u64) -> Result<(), Fault> {
    Fault::check(length, limits::SNAPSHOT_BYTES, "bytes in a snapshot")
}

fn encode<T: Serialize + ?Sized>(kind: Kind, value: &T) -> Result<Vec<u8>, Fault> {
    let mut bytes = vec![0; HEADER_BYTES];
    bincode::serde::encode_into_writer(value, Growing(&mut bytes), standard()).map_err(
        |cause| match cause {
            EncodeError::Other(cause) => cause.to_owned(),
            cause => cause.to_string(),
        },
    )?;
    let length = (bytes.len() - HEADER_BYTES) as u64;
    check_length(length)?;
    bytes[..HEADER_BYTES].copy_from_slice(&header(kind, length));
    bytes.extend(checksum(&bytes[HEADER_BYTES..]));
    Ok(bytes)
}

fn header(kind: Kind, length: u64) -> Vec<u8> {
    let fields: [&[u8]; 4] =
        [MAGIC, &kind.padded_name(), &kind.version.to_le_bytes(), &length.to_le_bytes()];
    let mut header = fields.concat();
    header.extend(checksum(&header));
    header
}

/// Appends to a vector, and fails where that would end the process for lack of memory.
struct Growing<'a>(&'a mut Vec<u8>);

impl bincode::enc::write::Writer for Growing<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        // With room for the checksum that follows the payload.
        let room = self.0.try_reserve(bytes.len() + size_of::<u32>());
        room.map_err(|_| EncodeError::Other("out of memory while encoding the snapshot"))?;
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}

/// The version, and the payload.
fn read_payload(input: &mut Input, kind: Kind) -> Result<(u32, Vec<u8>)> {
    let (version, length) = read_header(input, kind)?;
    let payload = input.values::<u8>(length).map_err(|fault| input.place().error(fault))?;
    check_end(input, checksum(&payload))?;
    Ok((version, payload))
}

/// The version, and the payload's length.
fn read_header(input: &mut Input, kind: Kind) -> Result<(u32, u64)> {
    let place = input.place();
    let fail = |cause| place.clone().error(cause);
    if !is_snapshot(input)? {
        return Err(Error::NotSnapshot { place });
    }
    let header = input.peek(HEADER_BYTES)?;
    if header.len() == HEADER_BYTES && !header.ends_with(&checksum(&header[..HEADER_BYTES - 4])) {
        return Err(Error::Checksum { place });
    }
    input.array::<{ MAGIC.len() }>().map_err(fail)?;
    let name = input.array::<NAME_BYTES>().map_err(fail)?;
    let version = u32::from_le_bytes(input.array().map_err(fail)?);
    let length = u64::from_le_bytes(input.array().map_err(fail)?);
    input.array::<4>().map_err(fail)?;
    if name != kind.padded_name() {
        let found = String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned();
        return Err(Error::WrongKind { place, found, expected: kind.name });
    }
    if version > kind.version {
        return Err(Error::NewerVersion { place, found: version, supported: kind.version });
    }
    check_length(length).map_err(|fault| place.error(fault))?;
    Ok((version, length))
}

/// Reads what follows a payload that has this checksum.
fn check_end(input: &mut Input, checksum: [u8; 4]) -> Result<()> {
    let place = input.place();
    let fail = |cause| place.clone().error(cause);
    if input.array().map_err(fail)? != checksum {
        return Err(Error::Checksum { place });
    }
    if input.read(&mut [0]).map_err(fail)? != 0 {
        return Err(place.malformed("more data follows the snapshot"));
    }
    Ok(())
}

/// bincode allocates what a string claims, up to a limit that is fixed at compile time. So the
/// limit comes in steps, each 16 times its largest payload: one byte can decode to a `u128`.
fn decode<T: DeserializeOwned>(payload: &[u8]) -> Result<T, String> {
    fn within<T: DeserializeOwned, const LIMIT: usize>(payload: &[u8]) -> Result<T, String> {
        use bincode::error::DecodeError;
        match bincode::serde::decode_from_slice(payload, standard().with_limit::<LIMIT>()) {
            Ok((value, read)) if read == payload.len() => Ok(value),
            Ok(_) => Err("bytes are left over".to_owned()),
            Err(DecodeError::OtherString(cause)) => Err(cause),
            Err(DecodeError::LimitExceeded | DecodeError::UnexpectedEnd { .. }) => {
                Err("it announces more data than it has".to_owned())
            }
            Err(cause) => Err(cause.to_string()),
        }
    }
    const SMALL: usize = 1 << 26;
    const MEDIUM: usize = 1 << 31;
    const LARGE: usize = (limits::SNAPSHOT_BYTES / 16) as usize;
    match payload.len().saturating_mul(16) {
        ..=SMALL => within::<T, SMALL>(payload),
        most if most <= MEDIUM => within::<T, MEDIUM>(payload),
        _ => within::<T, { LARGE.saturating_mul(16 * 16) }>(payload),
    }
}
