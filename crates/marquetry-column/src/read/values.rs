//! Decoding values: choosing a page's decoder, and collecting a batch's dense values.

use std::sync::Arc;

use marquetry_base::{Buffer, Bytes, Error, Result};
use marquetry_encoding::{
    ByteArrays, BytesDecoder, FixedDecoder, View, byte_stream_split, delta, delta_bytes, delta_length, dictionary,
    hybrid, plain,
};
use marquetry_format::schema::Physical;
use marquetry_format::thrift::Encoding;
use marquetry_kernels::{Bitmap, expand, gather, masks};

use super::open::length_prefixed;
use super::{Dictionary, Form, Plan, Values};
use crate::{encodes, plain_width};

/// The decoder of one page's values.
pub(super) enum Decoder {
    /// A page of nulls may have no value bytes at all, so a decoder starts only when a value is needed.
    Unopened {
        encoding: Encoding,
        data: Bytes,
        dictionary: Option<Arc<Dictionary>>,
        previous: Bytes,
    },
    Codes(dictionary::Decoder, Arc<Dictionary>),
    PlainBits(plain::BitDecoder),
    RunBits(hybrid::Decoder),
    Plain(plain::Decoder),
    Fixed(Box<dyn FixedDecoder>),
    Bytes(Box<dyn BytesDecoder>),
    /// Named because its last value may reach into the next page.
    Prefixed(Box<delta_bytes::Decoder>),
}

impl Decoder {
    fn open(&mut self, plan: &Plan) -> Result<()> {
        let Self::Unopened { encoding, data, dictionary, previous } = self else { return Ok(()) };
        let (encoding, mut data, physical) = (*encoding, data.clone(), plan.column.physical);
        match encodes(encoding, physical) {
            Some(true) => {}
            Some(false) => return Err(Error::damaged(format!("{encoding} is not an encoding of {physical} values"))),
            None => return Err(Error::unsupported(format!("values have the encoding {encoding}"))),
        }
        *self = match (encoding, plain_width(physical)) {
            (Encoding::PLAIN, Some(width)) => Self::Plain(plain::Decoder::new(data, width)),
            (Encoding::PLAIN, None) if physical == Physical::Boolean => Self::PlainBits(plain::BitDecoder::new(data)),
            (Encoding::PLAIN, None) => Self::Bytes(Box::new(plain::ByteArrayDecoder::new(data))),
            (Encoding::RLE, _) => Self::RunBits(hybrid::Decoder::new(length_prefixed(&mut data)?, 1)?),
            (Encoding::DELTA_BINARY_PACKED, Some(4)) => Self::Fixed(Box::new(delta::Decoder::<u32>::new(data)?)),
            (Encoding::DELTA_BINARY_PACKED, _) => Self::Fixed(Box::new(delta::Decoder::<u64>::new(data)?)),
            (Encoding::DELTA_LENGTH_BYTE_ARRAY, _) => Self::Bytes(Box::new(delta_length::Decoder::new(data)?)),
            (Encoding::DELTA_BYTE_ARRAY, width) => {
                let decoder = delta_bytes::Decoder::new(data, plan.pool.clone())?.after(previous.clone());
                Self::Prefixed(Box::new(decoder.with_width(width.unwrap_or(1))))
            }
            (Encoding::BYTE_STREAM_SPLIT, Some(width)) => {
                Self::Fixed(Box::new(byte_stream_split::Decoder::new(data, width)?))
            }
            _ => {
                let missing = || Error::damaged("a page holds dictionary codes, but its chunk has no dictionary");
                Self::Codes(dictionary::Decoder::new(data)?, dictionary.clone().ok_or_else(missing)?)
            }
        };
        Ok(())
    }

    /// The value that the next page's first value may take a prefix from.
    pub fn last_value(&self) -> Bytes {
        match self {
            Self::Unopened { previous, .. } => previous.clone(),
            Self::Prefixed(decoder) => decoder.previous(),
            _ => Bytes::new(),
        }
    }

    pub fn skip(&mut self, plan: &Plan, count: usize) -> Result<()> {
        self.open(plan)?;
        match self {
            Self::Unopened { .. } => unreachable!("the decoder has been opened"),
            Self::Codes(decoder, _) => decoder.skip(count),
            Self::PlainBits(decoder) => decoder.skip(count),
            Self::RunBits(decoder) => decoder.skip(count),
            Self::Plain(decoder) => decoder.skip(count),
            Self::Fixed(decoder) => decoder.skip(count),
            Self::Bytes(decoder) => decoder.skip(count),
            Self::Prefixed(decoder) => BytesDecoder::skip(&mut **decoder, count),
        }
    }
}

/// The values of a batch, without its nulls.
pub(super) struct Dense<'a> {
    plan: &'a Plan,
    bits: Bitmap,
    data: Buffer,
    /// What views point into. The first is kept for the dictionary.
    buffers: Vec<Bytes>,
    /// The dictionary, while `data` holds codes into it.
    coded: Option<Arc<Dictionary>>,
}

impl<'a> Dense<'a> {
    pub fn new(plan: &'a Plan, expected: usize) -> Result<Self> {
        let (bits, bytes) = match plan.form {
            Form::Bits => (expected, 0),
            // A huge width is not believed until its bytes have been seen.
            _ => (0, expected * plan.form.width().min(64)),
        };
        let buffers = if matches!(plan.form, Form::Views { .. }) { vec![Bytes::new()] } else { Vec::new() };
        Ok(Self { plan, bits: Bitmap::with_capacity(bits), data: plan.pool.reserve(bytes)?, buffers, coded: None })
    }

    /// Appends the next `count` values of a page.
    pub fn read(&mut self, decoder: &mut Decoder, count: usize) -> Result<()> {
        decoder.open(self.plan)?;
        if let Decoder::Codes(codes, dictionary) = decoder {
            return self.read_codes(codes, dictionary, count);
        }
        self.decode_codes()?;
        match (decoder, &self.plan.form) {
            (Decoder::PlainBits(decoder), _) => decoder.read(count, &mut self.bits),
            (Decoder::RunBits(decoder), _) => decoder.read_bits(count, &mut self.bits),
            (Decoder::Plain(decoder), _) => self.push_plain(decoder.take(count)?, count),
            (Decoder::Fixed(decoder), _) => self.read_fixed(&mut **decoder, count),
            (Decoder::Bytes(decoder), &Form::Views { text }) => self.read_views(&mut **decoder, count, text),
            (Decoder::Prefixed(decoder), &Form::Views { text }) => self.read_views(&mut **decoder, count, text),
            (Decoder::Prefixed(decoder), _) => self.read_fixed(&mut **decoder, count),
            _ => Err(Error::usage("byte arrays can only be read as views")),
        }
    }

    fn extend(&mut self, count: usize) -> Result<&mut [u8]> {
        self.data.extend(count.saturating_mul(self.plan.form.width()))
    }

    fn push_plain(&mut self, stored: &[u8], count: usize) -> Result<()> {
        match &self.plan.form {
            Form::Fixed { convert: Some(convert), .. } => convert(stored, self.extend(count)?)?,
            _ => self.extend(count)?.copy_from_slice(stored),
        }
        Ok(())
    }

    fn read_fixed(&mut self, decoder: &mut dyn FixedDecoder, count: usize) -> Result<()> {
        let (Form::Fixed { convert: Some(_), .. }, Some(width)) =
            (&self.plan.form, plain_width(self.plan.column.physical))
        else {
            return decoder.read(self.extend(count)?);
        };
        let mut stored = self.plan.pool.take(count.saturating_mul(width))?;
        decoder.read(&mut stored)?;
        self.push_plain(&stored, count)
    }

    fn read_views(&mut self, decoder: &mut dyn BytesDecoder, count: usize, text: bool) -> Result<()> {
        let number = self.buffers.len() as u32;
        let buffer = decoder.read(bytemuck::cast_slice_mut(self.extend(count)?), number, text)?;
        self.buffers.push(buffer);
        Ok(())
    }

    fn read_codes(
        &mut self,
        codes: &mut dictionary::Decoder,
        dictionary: &Arc<Dictionary>,
        count: usize,
    ) -> Result<()> {
        if let Form::Bits = self.plan.form {
            let mut bytes = vec![0; count];
            codes.read(&dictionary.entries, 1, &mut bytes)?;
            self.bits.extend_from_bytes(masks::between(&bytes, 1, 1).bytes(), 0..count);
            return Ok(());
        }
        if let Some(first) = self.buffers.first_mut().filter(|first| first.is_empty()) {
            *first = dictionary.data.clone();
        }
        if self.plan.keep_codes && (self.data.is_empty() || self.coded.is_some()) {
            self.coded = Some(dictionary.clone());
            return codes.read_codes(dictionary.len, bytemuck::cast_slice_mut(self.data.extend(count * 4)?));
        }
        codes.read(&dictionary.entries, self.plan.form.width(), self.extend(count)?)
    }

    /// Replaces the codes kept so far by their values, because the chunk has left its dictionary.
    fn decode_codes(&mut self) -> Result<()> {
        if let Some(dictionary) = self.coded.take() {
            let codes = std::mem::replace(&mut self.data, self.plan.pool.empty());
            let codes: &[u32] = codes.typed();
            let width = self.plan.form.width();
            gather(&dictionary.entries, width, codes, self.extend(codes.len())?).expect("the codes were checked");
        }
        Ok(())
    }

    /// Spreads the values over the slots that are `present`.
    pub fn finish(mut self, present: Option<&Bitmap>, dictionary: Option<&Arc<Dictionary>>) -> Result<Values> {
        if let Form::Bits = self.plan.form {
            return Ok(Values::Bits(present.map(|present| self.bits.expand(present)).unwrap_or(self.bits)));
        }
        // A batch of nulls still has its categories.
        if self.plan.keep_codes && self.data.is_empty() {
            self.coded = dictionary.cloned();
        }
        if let Some(present) = present {
            let width = if self.coded.is_some() { 4 } else { self.plan.form.width() };
            self.data.resize(present.len().saturating_mul(width))?;
            expand(&mut self.data, width, present);
        }
        Ok(match (self.coded, &self.plan.form) {
            (Some(dictionary), _) => Values::Codes(self.data, dictionary),
            (None, Form::Views { .. }) => Values::Views(self.data, self.buffers),
            (None, _) => Values::Fixed(self.data),
        })
    }
}

/// Decodes a dictionary page into the plan's form.
pub(super) fn read_dictionary(plan: &Plan, encoding: Encoding, data: Bytes, len: usize) -> Result<Dictionary> {
    if !matches!(encoding, Encoding::PLAIN | Encoding::PLAIN_DICTIONARY) {
        return Err(Error::unsupported(format!("the dictionary has the encoding {encoding}")));
    }
    let least = match plain_width(plan.column.physical) {
        Some(width) => len.saturating_mul(width),
        None if plan.column.physical == Physical::Boolean => len.div_ceil(8),
        None => len.saturating_mul(4),
    };
    if least > data.len() {
        return Err(Error::damaged(format!("a dictionary page of {} bytes cannot hold {len} values", data.len())));
    }
    let (entries, data) = match &plan.form {
        Form::Fixed { convert: None, .. } => (data.slice(..least), Bytes::new()),
        Form::Fixed { convert: Some(convert), width } => {
            let mut entries = plan.pool.take(len.saturating_mul(*width))?;
            convert(&data[..least], &mut entries)?;
            (entries.freeze(), Bytes::new())
        }
        Form::Bits => ((0..len).map(|bit| data[bit / 8] >> (bit % 8) & 1).collect(), Bytes::new()),
        Form::Views { text } => {
            let mut views = plan.pool.take(len.saturating_mul(16))?;
            let data = plain::ByteArrayDecoder::new(data).read(views.typed_mut(), 0, *text)?;
            let inline = ByteArrays::new(views.typed(), &[]).max_len() <= View::INLINE;
            (views.freeze(), if inline { Bytes::new() } else { data })
        }
    };
    Ok(Dictionary { len, entries, data })
}
