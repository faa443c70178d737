//! The bytes of an image: a fixed header, a JSON index, then compressed sections.
//!
//! | Offset | Bytes | Holds |
//! |---|---|---|
//! | 0 | 8 | `anywarp\0` |
//! | 8 | 4 | Format version |
//! | 12 | 4 | Length of the index |
//! | 16 | 8 | Length of the whole image |
//! | 24 | 32 | BLAKE3 digest of all that follows |
//!
//! Numbers are little-endian.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Manifest, Target};

pub const FORMAT_VERSION: u32 = 1;
const MAGIC: &[u8; 8] = b"anywarp\0";
const MAX_SECTION_BYTES: u64 = 2 << 30;
const BITCODE_SECTION: &str = "bitcode";

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("this is not an anywarp image")]
    NotAnImage,
    #[error("the image has format version {0}, and this anywarp reads up to {FORMAT_VERSION}: upgrade anywarp")]
    TooNew(u32),
    #[error("the image is cut short")]
    Truncated,
    #[error("the image is damaged: it does not match its digest")]
    Damaged,
    #[error("the image's index is damaged: {0}")]
    Index(#[from] serde_json::Error),
    #[error("the image has no section `{0}`")]
    MissingSection(String),
    #[error("section `{0}` of the image is over the limit of {limit} GiB", limit = MAX_SECTION_BYTES >> 30)]
    TooLarge(String),
    #[error("a section of the image is damaged: {0}")]
    Section(#[from] std::io::Error),
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    manifest: Manifest,
    /// Ranges count from the end of the index.
    sections: BTreeMap<String, Range<usize>>,
    /// A whole second image, from the same source but for a newer architecture. It is not compressed again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    nvidia_image: Option<Range<usize>>,
}

/// The device code of one translation unit, or of one device link.
pub struct Image<'a> {
    bytes: &'a [u8],
    index: Index,
    payload: &'a [u8],
}

impl<'a> Image<'a> {
    pub const HEADER_BYTES: usize = 56;

    /// The length of the image that starts with `header`.
    pub fn length(header: &[u8]) -> Result<usize, ImageError> {
        if !header.starts_with(MAGIC) {
            return Err(ImageError::NotAnImage);
        }
        match u32::from_le_bytes(field(header, 8)?) {
            version if version > FORMAT_VERSION => Err(ImageError::TooNew(version)),
            _ => Ok(u64::from_le_bytes(field(header, 16)?) as usize),
        }
    }

    /// Reads the image at the start of `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ImageError> {
        let bytes = bytes.get(..Self::length(bytes)?).ok_or(ImageError::Truncated)?;
        let index_length = u32::from_le_bytes(field(bytes, 12)?) as usize;
        let body = bytes.get(Self::HEADER_BYTES..).ok_or(ImageError::Truncated)?;
        if blake3::hash(body) != field(bytes, 24)? {
            return Err(ImageError::Damaged);
        }
        let (index, payload) = body.split_at_checked(index_length).ok_or(ImageError::Truncated)?;
        Ok(Self { bytes, index: serde_json::from_slice(index)?, payload })
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub fn digest(&self) -> &'a [u8] {
        &self.bytes[24..Self::HEADER_BYTES]
    }

    pub fn manifest(&self) -> &Manifest {
        &self.index.manifest
    }

    pub fn nvidia_image(&self) -> Option<Self> {
        Self::parse(self.payload.get(self.index.nvidia_image.clone()?)?).ok()
    }

    /// The NVIDIA-only image, if there is one that all of `targets` can run.
    pub fn newer_for(&self, mut targets: impl Iterator<Item = Target>) -> Option<Self> {
        self.nvidia_image().filter(|image| {
            let &Manifest { architecture: least, architecture_specific, .. } = image.manifest();
            let suitable = least..=if architecture_specific { least } else { u32::MAX };
            targets.all(|target| matches!(target, Target::Nvidia { architecture } if suitable.contains(&architecture)))
        })
    }

    pub fn with_nvidia_image(&self, image: &[u8]) -> Result<Vec<u8>, ImageError> {
        let mut writer = ImageWriter::extending(self);
        writer.nvidia_image = Some(writer.payload.len()..writer.payload.len() + image.len());
        writer.payload.extend_from_slice(image);
        writer.seal(self.manifest().clone())
    }

    /// The normalised device module.
    pub fn bitcode(&self) -> Result<Vec<u8>, ImageError> {
        self.section(BITCODE_SECTION)
    }

    pub fn section(&self, name: &str) -> Result<Vec<u8>, ImageError> {
        let range = self.index.sections.get(name).ok_or_else(|| ImageError::MissingSection(name.into()))?;
        let decoder = zstd::Decoder::with_buffer(self.payload.get(range.clone()).ok_or(ImageError::Truncated)?)?;
        let mut bytes = Vec::new();
        match decoder.take(MAX_SECTION_BYTES + 1).read_to_end(&mut bytes)? as u64 {
            ..=MAX_SECTION_BYTES => Ok(bytes),
            _ => Err(ImageError::TooLarge(name.into())),
        }
    }
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> Result<[u8; N], ImageError> {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(ImageError::Truncated)
}

#[derive(Default)]
pub struct ImageWriter {
    sections: BTreeMap<String, Range<usize>>,
    nvidia_image: Option<Range<usize>>,
    payload: Vec<u8>,
}

impl ImageWriter {
    /// Starts from the sections of `image`.
    pub fn extending(image: &Image<'_>) -> Self {
        let Index { sections, nvidia_image, .. } = &image.index;
        Self { sections: sections.clone(), nvidia_image: nvidia_image.clone(), payload: image.payload.into() }
    }

    pub fn add_section(&mut self, name: &str, bytes: &[u8]) -> Result<(), ImageError> {
        let start = self.payload.len();
        zstd::stream::copy_encode(bytes, &mut self.payload, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        self.sections.insert(name.into(), start..self.payload.len());
        Ok(())
    }

    pub fn finish(mut self, manifest: Manifest, bitcode: &[u8]) -> Result<Vec<u8>, ImageError> {
        self.add_section(BITCODE_SECTION, bitcode)?;
        self.seal(manifest)
    }

    /// Finishes an image that already has its bitcode.
    pub fn seal(self, manifest: Manifest) -> Result<Vec<u8>, ImageError> {
        let index = serde_json::to_vec(&Index { manifest, sections: self.sections, nvidia_image: self.nvidia_image })?;
        let digest = blake3::Hasher::new().update(&index).update(&self.payload).finalize();
        let length = Image::HEADER_BYTES + index.len() + self.payload.len();
        let parts: [&[u8]; 7] = [
            MAGIC,
            &FORMAT_VERSION.to_le_bytes(),
            &(index.len() as u32).to_le_bytes(),
            &(length as u64).to_le_bytes(),
            digest.as_bytes(),
            &index,
            &self.payload,
        ];
        Ok(parts.concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Vec<u8> {
        let mut writer = ImageWriter::default();
        writer.add_section("table", &[7; 100]).unwrap();
        writer.finish(Manifest { source: "a.cu".into(), ..Manifest::default() }, b"code").unwrap()
    }

    #[test]
    fn an_image_reads_back_from_a_longer_buffer() {
        let bytes = [sample(), vec![0; 9]].concat();
        let image = Image::parse(&bytes).unwrap();
        assert_eq!(image.bytes(), sample());
        assert_eq!(image.manifest().source, "a.cu");
        assert_eq!(image.bitcode().unwrap(), b"code");
        assert_eq!(image.section("table").unwrap(), [7; 100]);
    }

    #[test]
    fn the_nvidia_image_is_for_gpus_that_are_new_enough() {
        let serves = |architecture_specific: bool, targets: &[&str]| {
            let manifest = Manifest { architecture: 90, architecture_specific, ..Manifest::default() };
            let newer = ImageWriter::default().finish(manifest, b"newer").unwrap();
            let both = Image::parse(&sample()).unwrap().with_nvidia_image(&newer).unwrap();
            let both = Image::parse(&both).unwrap();
            let chosen = both.newer_for(targets.iter().map(|name| name.parse().unwrap()));
            chosen.unwrap_or(both).bitcode().unwrap() == b"newer"
        };
        assert!(serves(false, &["sm_90", "sm_120"]) && serves(true, &["sm_90"]));
        assert!(!serves(false, &["cpu"]) && !serves(false, &["sm_90", "sm_86"]) && !serves(true, &["sm_100"]));
    }

    #[test]
    fn every_truncation_is_refused() {
        let bytes = sample();
        assert!((0..bytes.len()).all(|length| Image::parse(&bytes[..length]).is_err()));
    }

    /// With the digest made right again, damage reaches the index and the sections.
    #[test]
    fn random_damage_is_refused_and_never_panics() {
        let (good, mut random) = (sample(), fastrand::Rng::with_seed(1));
        let mut readable = 0;
        for _ in 0..20_000 {
            let mut bytes = good.clone();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(12..good.len())] =
                    if random.bool() { random.u8(..) } else { random.u8(b'0'..=b'9') };
            }
            assert!(bytes == good || Image::parse(&bytes).is_err());
            let digest = blake3::hash(&bytes[Image::HEADER_BYTES..]);
            bytes[24..Image::HEADER_BYTES].copy_from_slice(digest.as_bytes());
            let read = Image::parse(&bytes).and_then(|image| image.bitcode().and(image.section("table")));
            readable += usize::from(read.is_ok());
        }
        assert!((100..19_000).contains(&readable), "{readable}");
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        let mut bytes = sample();
        bytes[8] += 1;
        assert!(matches!(Image::parse(&bytes), Err(ImageError::TooNew(_))));
    }
}
