//! No decoder panics on any bytes, decoding undoes encoding, and every vector level gives the same result.
//!
//! An input is a few settings, and bytes that are used both as a page and as values to encode.

use marquetry_base::{Buffer, Bytes, Pool, Result};
use marquetry_encoding::*;
use marquetry_kernels::{Bitmap, Lane, at_each_level};

use crate::{MEMORY, noise};

/// The decoders of one of the format's encodings.
#[derive(Clone, Copy)]
pub struct Family(&'static [Encoding]);

/// For the `plain` target.
pub const PLAIN: Family = Family(&[Encoding::Plain, Encoding::PlainBits, Encoding::PlainBytes]);
/// For the `bit_packed` target.
pub const BIT_PACKED: Family = Family(&[Encoding::BitPacked]);
/// For the `hybrid` target.
pub const HYBRID: Family = Family(&[Encoding::Hybrid8, Encoding::Hybrid32, Encoding::HybridBits]);
/// For the `dictionary` target.
pub const DICTIONARY: Family = Family(&[Encoding::Dictionary]);
/// For the `delta` target.
pub const DELTA: Family = Family(&[Encoding::Delta32, Encoding::Delta64]);
/// For the `delta_length` target.
pub const DELTA_LENGTH: Family = Family(&[Encoding::DeltaLength]);
/// For the `delta_bytes` target.
pub const DELTA_BYTES: Family = Family(&[Encoding::DeltaBytes, Encoding::DeltaFixed]);
/// For the `byte_stream_split` target.
pub const BYTE_STREAM_SPLIT: Family = Family(&[Encoding::Split]);
/// For the `alp` target.
pub const ALP: Family = Family(&[Encoding::Alp32, Encoding::Alp64]);

/// The bytes of an input that hold its settings.
const SETTINGS: usize = 9;

struct Case<'a> {
    encoding: Encoding,
    /// Bits or bytes for each value, where the encoding has a choice.
    width: u8,
    text: bool,
    steps: [Step; 3],
    data: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Plain,
    PlainBits,
    PlainBytes,
    BitPacked,
    Hybrid8,
    Hybrid32,
    HybridBits,
    Dictionary,
    Delta32,
    Delta64,
    DeltaLength,
    DeltaBytes,
    DeltaFixed,
    Split,
    Alp32,
    Alp64,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Read(usize),
    Skip(usize),
}

/// Decoded values, each as its bytes.
type Values = Vec<Vec<u8>>;

/// Pages from the encoders.
pub fn seeds(family: Family) -> Vec<Vec<u8>> {
    let seed = |input: &Vec<u8>| {
        let mut page = Pool::default().empty();
        let encoded = Case::new(family, input)?.encode(&mut page).unwrap();
        Some(if encoded.is_some() { [&input[..SETTINGS], &page].concat() } else { input.clone() })
    };
    noise().iter().filter_map(seed).collect()
}

/// Checks one input.
pub fn run(family: Family, input: &[u8]) {
    let Some(case) = Case::new(family, input) else { return };
    let mut results = Vec::new();
    at_each_level(|| {
        let mut page = Pool::default().empty();
        let values = case.encode(&mut page).unwrap();
        let page = page.freeze();
        if let Some(values) = values {
            let skipped = case.steps[0].count() % (values.len() + 1);
            let steps = [Step::Skip(skipped), Step::Read(values.len() - skipped)];
            assert_eq!(case.decode(page.clone(), &steps, false).unwrap(), values[skipped..]);
        }
        // Few inputs pass for a page of an encoding that checks its sizes, so a sound page is damaged too.
        let mut damaged = page.to_vec();
        if let Some(byte) = damaged.get_mut(case.steps[1].count()) {
            *byte ^= case.width;
        }
        let damaged = case.decode(damaged.into(), &case.steps, case.text).map_err(|error| error.kind());
        let decoded = case.decode(Bytes::copy_from_slice(case.data), &case.steps, case.text);
        results.push((page, damaged, decoded.map_err(|error| error.kind())));
    });
    assert!(results.iter().all(|result| *result == results[0]), "the vector levels disagree");
}

impl Step {
    fn count(self) -> usize {
        let (Self::Read(count) | Self::Skip(count)) = self;
        count
    }
}

impl<'a> Case<'a> {
    fn new(Family(encodings): Family, input: &'a [u8]) -> Option<Self> {
        let (&[choice, width, flags, ref counts @ ..], data) = input.split_first_chunk::<SETTINGS>()?;
        let step = |index: usize| {
            let count = usize::from(u16::from_le_bytes([counts[2 * index], counts[2 * index + 1]])) % 1500;
            if flags >> index & 1 == 0 { Step::Read(count) } else { Step::Skip(count) }
        };
        let encoding = encodings[usize::from(choice) % encodings.len()];
        Some(Self { encoding, width, text: flags >= 128, steps: [0, 1, 2].map(step), data })
    }

    fn bits(&self, most: usize) -> usize {
        usize::from(self.width) % (most + 1)
    }

    fn size(&self) -> usize {
        self.bits(31) + 1
    }

    /// The data as numbers of `bits` bits.
    fn numbers<T: Lane>(&self, bits: usize) -> Vec<T> {
        let number = |bytes| bytemuck::pod_read_unaligned::<T>(bytes).into() & u64::MAX.unbounded_shr(64 - bits as u32);
        self.data.chunks_exact(size_of::<T>()).map(|bytes| T::truncate(number(bytes))).collect()
    }

    /// A dictionary in which neighbouring entries differ.
    fn entries(&self) -> Vec<u8> {
        (0..(self.steps[1].count() + 1) * self.size()).map(|index| (index % 251) as u8).collect()
    }

    /// Encodes values made from the data, and returns them. `None` if the encoding has no encoder.
    fn encode(&self, out: &mut Buffer) -> Result<Option<Values>> {
        let size = self.size();
        let whole = &self.data[..self.data.len() / size * size];
        let strings = self.data.split(|byte| *byte == self.width);
        let mut hybrid = |bits| {
            let numbers = self.numbers::<u8>(bits);
            hybrid::encode(&numbers, bits, out).map(|()| each(&numbers))
        };
        let values = match self.encoding {
            Encoding::Plain | Encoding::PlainBits | Encoding::BitPacked => return Ok(None),
            Encoding::Hybrid8 => hybrid(self.bits(8)),
            Encoding::HybridBits => hybrid(1),
            Encoding::Hybrid32 => {
                let numbers = self.numbers::<u32>(self.bits(32));
                hybrid::encode(&numbers, self.bits(32), out).map(|()| each(&numbers))
            }
            Encoding::Dictionary => {
                let entries = cut(&self.entries(), size);
                let codes: Vec<_> = self.numbers::<u32>(32).iter().map(|code| code % entries.len() as u32).collect();
                dictionary::encode(&codes, entries.len(), out)?;
                Ok(codes.iter().map(|code| entries[*code as usize].clone()).collect())
            }
            Encoding::Delta32 => self.encode_deltas::<u32>(out),
            Encoding::Delta64 => self.encode_deltas::<u64>(out),
            Encoding::PlainBytes => {
                let buffers: Vec<_> = strings.clone().collect();
                let views: Vec<_> =
                    buffers.iter().zip(0..).map(|(it, index)| View::new(it, 0, it.len(), index)).collect();
                plain::encode_byte_arrays(ByteArrays::new(&views, &buffers), out).map(|()| owned(strings))
            }
            Encoding::DeltaLength => delta_length::encode(strings.clone(), out).map(|()| owned(strings)),
            Encoding::DeltaBytes => delta_bytes::encode(strings.clone(), out).map(|()| owned(strings)),
            Encoding::DeltaFixed => delta_bytes::encode(whole.chunks(size), out).map(|()| cut(whole, size)),
            Encoding::Split => byte_stream_split::encode(whole, size, out).map(|()| cut(whole, size)),
            Encoding::Alp32 => self.encode_floats::<f32>(out),
            Encoding::Alp64 => self.encode_floats::<f64>(out),
        };
        values.map(Some)
    }

    fn encode_deltas<T: Lane>(&self, out: &mut Buffer) -> Result<Values> {
        let numbers = self.numbers::<T>(self.bits(T::BITS));
        delta::encode(&numbers, out).map(|()| each(&numbers))
    }

    /// Decimals, among floats of any bits. With `text` they are repeated, so that they fill several vectors.
    fn encode_floats<F: alp::Float>(&self, out: &mut Buffer) -> Result<Values> {
        let (bits, divisor) = (size_of::<F>() * 8, F::POWERS[self.steps[2].count() % F::POWERS.len()]);
        let float = |word: F::Integer| match word.into() % 8 {
            0 => bytemuck::cast(word),
            _ => F::from_integer(word >> self.bits(bits - 1)) / divisor,
        };
        let floats: Vec<F> = self.numbers(bits).into_iter().map(float).collect();
        let floats = floats.repeat(if self.text { 2500 / floats.len().max(1) + 1 } else { 1 });
        alp::encode(&floats, out).map(|()| cut(bytemuck::cast_slice(&floats), size_of::<F>()))
    }

    fn decode(&self, page: Bytes, steps: &[Step], text: bool) -> Result<Values> {
        let (size, pool) = (self.size(), Pool::new(MEMORY));
        match self.encoding {
            Encoding::Plain => fixed(plain::Decoder::new(page, size), size, steps),
            Encoding::Delta32 => fixed(delta::Decoder::<u32>::new(page)?, 4, steps),
            Encoding::Delta64 => fixed(delta::Decoder::<u64>::new(page)?, 8, steps),
            Encoding::DeltaFixed => fixed(delta_bytes::Decoder::new(page, pool)?.with_width(size), size, steps),
            Encoding::Split => fixed(byte_stream_split::Decoder::new(page, size)?, size, steps),
            Encoding::Alp32 => fixed(alp::Decoder::<f32>::new(page)?, 4, steps),
            Encoding::Alp64 => fixed(alp::Decoder::<f64>::new(page)?, 8, steps),
            Encoding::PlainBytes => byte_arrays(plain::ByteArrayDecoder::new(page), text, steps),
            Encoding::DeltaLength => byte_arrays(delta_length::Decoder::new(page)?, text, steps),
            Encoding::DeltaBytes => byte_arrays(delta_bytes::Decoder::new(page, pool)?, text, steps),
            Encoding::Hybrid8 => hybrid_numbers::<u8>(page, self.bits(8), steps),
            Encoding::Hybrid32 => hybrid_numbers::<u32>(page, self.bits(32), steps),
            Encoding::HybridBits => {
                let read = |decoder: &mut hybrid::Decoder, count| bits(|out| decoder.read_bits(count, out));
                follow(hybrid::Decoder::new(page, 1)?, steps, hybrid::Decoder::skip, read)
            }
            Encoding::PlainBits => {
                let read = |decoder: &mut plain::BitDecoder, count| bits(|out| decoder.read(count, out));
                follow(plain::BitDecoder::new(page), steps, plain::BitDecoder::skip, read)
            }
            Encoding::BitPacked => {
                let read = |decoder: &mut bit_packed::Decoder, count| filled(count, 1, |out| decoder.read(out));
                let skip = |decoder: &mut _, count| read(decoder, count).map(drop);
                follow(bit_packed::Decoder::new(page, self.bits(7) + 1), steps, skip, read)
            }
            Encoding::Dictionary => {
                let entries = self.entries();
                let mut aligned = pool.empty();
                aligned.append(&entries)?;
                follow(dictionary::Decoder::new(page)?, steps, dictionary::Decoder::skip, |decoder, count| {
                    filled(count, size, |out| decoder.read(&aligned, size, out))
                })
            }
        }
    }
}

fn follow<D>(
    mut decoder: D,
    steps: &[Step],
    skip: impl Fn(&mut D, usize) -> Result<()>,
    read: impl Fn(&mut D, usize) -> Result<Values>,
) -> Result<Values> {
    let mut values = Vec::new();
    for step in steps {
        match *step {
            Step::Read(count) => values.extend(read(&mut decoder, count)?),
            Step::Skip(count) => skip(&mut decoder, count)?,
        }
    }
    Ok(values)
}

fn fixed<D: FixedDecoder>(decoder: D, size: usize, steps: &[Step]) -> Result<Values> {
    follow(decoder, steps, D::skip, |decoder, count| filled(count, size, |out| decoder.read(out)))
}

fn byte_arrays<D: BytesDecoder>(decoder: D, text: bool, steps: &[Step]) -> Result<Values> {
    follow(decoder, steps, D::skip, |decoder, count| {
        let mut views = vec![View::default(); count];
        let buffer = decoder.read(&mut views, 0, text)?;
        let values = owned(ByteArrays::new(&views, &[&buffer]).iter());
        assert!(!text || values.iter().all(|value| str::from_utf8(value).is_ok()), "invalid UTF-8 passed as text");
        Ok(values)
    })
}

fn hybrid_numbers<T: Lane>(page: Bytes, bits: usize, steps: &[Step]) -> Result<Values> {
    follow(hybrid::Decoder::new(page, bits)?, steps, hybrid::Decoder::skip, |decoder, count| {
        filled(count, size_of::<T>(), |out| decoder.read::<T>(bytemuck::cast_slice_mut(out)))
    })
}

/// Lets `fill` write `count` values of `size` bytes into aligned memory.
fn filled(count: usize, size: usize, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Values> {
    let mut words = vec![u128::MAX; (count * size).div_ceil(16)];
    let out = &mut bytemuck::cast_slice_mut(&mut words)[..count * size];
    fill(out)?;
    Ok(cut(out, size))
}

fn bits(fill: impl FnOnce(&mut Bitmap) -> Result<()>) -> Result<Values> {
    let mut bits = Bitmap::default();
    fill(&mut bits)?;
    Ok((0..bits.len()).map(|index| vec![bits.get(index).into()]).collect())
}

fn each<T: Lane>(numbers: &[T]) -> Values {
    cut(bytemuck::cast_slice(numbers), size_of::<T>())
}

fn cut(bytes: &[u8], size: usize) -> Values {
    owned(bytes.chunks(size))
}

fn owned<'a>(values: impl Iterator<Item = &'a [u8]>) -> Values {
    values.map(<[u8]>::to_vec).collect()
}
