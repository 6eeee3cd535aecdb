//! The members of unions that the IDL lacks.

use thrift::protocol::TOutputProtocol;

use super::encode::{Encode, Output};

/// A union's member that is kept as it was stored, so that it can be written again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub(super) id: i16,
    /// The whole union.
    pub(super) bytes: Box<[u8]>,
}

impl Member {
    /// Its id.
    pub fn id(&self) -> i16 {
        self.id
    }

    pub(super) fn write_union(&self, out: &mut Output) -> thrift::Result<()> {
        self.bytes.iter().try_for_each(|byte| out.write_byte(*byte))
    }
}

/// A member of this id whose value is an empty struct.
impl From<i16> for Member {
    fn from(id: i16) -> Self {
        let mut bytes = Vec::new();
        super::encode::write_struct(&mut Output::new(&mut bytes), |out| ().write_field(id, out))
            .expect("a vector takes any write");
        Self { id, bytes: bytes.into() }
    }
}

/// An empty struct, with an id far above those in use.
#[cfg(feature = "arbitrary")]
impl arbitrary::Arbitrary<'_> for Member {
    fn arbitrary(input: &mut arbitrary::Unstructured) -> arbitrary::Result<Self> {
        input.int_in_range(1000..=i16::MAX).map(Self::from)
    }
}
