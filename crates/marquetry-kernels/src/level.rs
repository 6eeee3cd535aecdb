//! Which instruction set the kernels use.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};

use fearless_simd::Simd;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Plain Rust, for any processor.
    Portable,
    /// 128-bit vectors on 64-bit Arm.
    Neon,
    /// 256-bit vectors and BMI2 on x86-64.
    Avx2,
    /// 512-bit vectors on x86-64, from Ice Lake and Zen 4 on.
    Avx512,
}

/// Proof that the processor has an instruction set.
#[derive(Clone, Copy)]
pub enum Token {
    /// Any processor.
    Portable(fearless_simd::Fallback),
    /// AVX2 or NEON.
    Narrow(Narrow),
    /// AVX-512.
    Wide(Wide),
}

// Aliases keep `cfg` out of the dispatch macro. A variant that the architecture lacks is never made.
cfg_select! {
    target_arch = "x86_64" => {
        type Narrow = fearless_simd::Avx2;
        type Wide = fearless_simd::Avx512;

        fn vector_tokens(found: fearless_simd::Level) -> [Option<(Level, Token)>; 2] {
            [
                found.as_avx2().map(|simd| (Level::Avx2, Token::Narrow(simd))),
                found.as_avx512().map(|simd| (Level::Avx512, Token::Wide(simd))),
            ]
        }
    }
    target_arch = "aarch64" => {
        type Narrow = fearless_simd::Neon;
        type Wide = fearless_simd::Neon;

        fn vector_tokens(found: fearless_simd::Level) -> [Option<(Level, Token)>; 1] {
            [found.as_neon().map(|simd| (Level::Neon, Token::Narrow(simd)))]
        }
    }
    _ => {
        type Narrow = fearless_simd::Fallback;
        type Wide = fearless_simd::Fallback;

        fn vector_tokens(_: fearless_simd::Level) -> [Option<(Level, Token)>; 0] {
            []
        }
    }
}

struct Choice {
    /// What the processor supports, lowest first.
    supported: Vec<(Level, Token)>,
    current: AtomicUsize,
}

static CHOICE: LazyLock<Choice> = LazyLock::new(|| {
    let mut supported = vec![(Level::Portable, Token::Portable(fearless_simd::Fallback::new()))];
    supported.extend(vector_tokens(fearless_simd::Level::new()).into_iter().flatten());
    let asked = std::env::var("MARQUETRY_SIMD").unwrap_or_default();
    let named = supported.iter().position(|(level, _)| level.to_string().eq_ignore_ascii_case(&asked));
    Choice { current: AtomicUsize::new(named.unwrap_or(supported.len() - 1)), supported }
});

impl Token {
    /// The token of the current [`Level`].
    #[inline]
    pub fn current() -> Self {
        CHOICE.supported[CHOICE.current.load(Relaxed)].1
    }
}

impl Level {
    /// The level in use: the processor's best, unless `MARQUETRY_SIMD` or [`Level::force`] names another.
    pub fn current() -> Self {
        CHOICE.supported[CHOICE.current.load(Relaxed)].0
    }

    /// The levels that this processor can run, lowest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        CHOICE.supported.iter().map(|(level, _)| *level)
    }

    /// Makes the whole process use this level, or the best one below it that the processor has.
    pub fn force(self) {
        CHOICE.current.store(Self::supported().filter(|level| *level <= self).count() - 1, Relaxed);
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Portable => "portable",
            Self::Neon => "neon",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        })
    }
}

/// Runs `check` once at each supported level. Calls from several tests take turns.
pub fn at_each_level(mut check: impl FnMut()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let before = Level::current();
    for level in Level::supported() {
        level.force();
        check();
    }
    before.force();
}

#[inline(always)]
pub(crate) fn is_vector<S: Simd>(simd: S) -> bool {
    !simd.level().is_fallback()
}

/// Compiles an expression once for each instruction set, and runs the copy for the current [`Level`].
///
/// Only what is inlined into the expression gets the instruction set, so mark its callees `#[inline(always)]`.
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        match $crate::Token::current() {
            $crate::Token::Wide(token) => $crate::vectorized!(@run token, $simd => $body),
            $crate::Token::Narrow(token) => $crate::vectorized!(@run token, $simd => $body),
            $crate::Token::Portable(token) => $crate::vectorized!(@run token, $simd => $body),
        }
    };
    (@run $token:ident, $simd:pat => $body:expr) => {
        $crate::Simd::vectorize($token, #[inline(always)] || { let $simd = $token; $body })
    };
}
