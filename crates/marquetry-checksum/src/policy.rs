use std::{fmt, str::FromStr};

use marquetry_base::{Error, Result};

use crate::page_crc;

/// What a reader does about page checksums. As text: `verify`, `require` or `skip`, in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Policy {
    /// Check the pages that have a checksum, and accept those that have none.
    #[default]
    VerifyPresent,
    /// Check every page, and refuse one that has no checksum.
    Require,
    /// Check nothing.
    Skip,
}

impl Policy {
    /// Checks a page's stored bytes against the checksum from its header. A checksum of 0 is like any other.
    pub fn check(self, stored: Option<u32>, page: &[u8]) -> Result<()> {
        match (self, stored) {
            (Self::Skip, _) | (Self::VerifyPresent, None) => Ok(()),
            (Self::Require, None) => Err(Error::damaged("the page has no checksum, and checksums are required")),
            (_, Some(stored)) => match page_crc(page) {
                computed if computed == stored => Ok(()),
                computed => Err(Error::damaged(format!(
                    "the page checksum does not match: stored {stored:#010x}, computed {computed:#010x}"
                ))),
            },
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::VerifyPresent => "verify",
            Self::Require => "require",
            Self::Skip => "skip",
        }
    }
}

impl FromStr for Policy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        [Self::VerifyPresent, Self::Require, Self::Skip]
            .into_iter()
            .find(|policy| policy.name().eq_ignore_ascii_case(text))
            .ok_or_else(|| Error::usage(format!("unknown checksum policy {text:?}: choose verify, require or skip")))
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use marquetry_base::Kind;

    use super::*;

    #[test]
    fn each_policy_accepts_what_it_says() {
        let sums = [Some(page_crc(b"page")), None, Some(1)];
        for (name, accepted) in
            [("verify", [true, true, false]), ("require", [true, false, false]), ("skip", [true, true, true])]
        {
            let policy: Policy = name.to_uppercase().parse().unwrap();
            assert_eq!(policy.to_string(), name);
            assert_eq!(sums.map(|stored| policy.check(stored, b"page").is_ok()), accepted, "{name}");
        }
        assert_eq!("off".parse::<Policy>().unwrap_err().kind(), Kind::Usage);
    }

    #[test]
    fn zero_is_a_real_checksum() {
        Policy::Require.check(Some(0), b"").unwrap();
        assert_eq!(
            Policy::default().check(Some(0), b"123456789").unwrap_err().to_string(),
            "damaged data: the page checksum does not match: stored 0x00000000, computed 0xcbf43926"
        );
    }

    #[test]
    fn a_missing_checksum_is_named() {
        assert_eq!(
            Policy::Require.check(None, b"").unwrap_err().to_string(),
            "damaged data: the page has no checksum, and checksums are required"
        );
    }
}
