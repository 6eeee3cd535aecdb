//! Timing: contenders take turns, and each engine keeps its best.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Deserialize;

/// A turn repeats its work for at least this long, so tiny files get many runs.
const TURN: Duration = Duration::from_millis(20);
/// After two rounds, settings this many times slower than their engine's best are given up.
const HOPELESS: f64 = 1.5;

/// One run.
#[derive(Clone, Default, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    /// The size of the file that was written.
    pub size: Option<u64>,
    /// Why the work was not what the row asks for.
    pub unlike: Option<String>,
}

/// Times `work`. Its result is dropped after the clock stops.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Sample> {
    let start = Instant::now();
    let _result = black_box(work()?);
    Ok(Sample { seconds: start.elapsed().as_secs_f64(), ..Sample::default() })
}

/// An engine with one choice of settings.
pub struct Contender<'a> {
    pub engine: String,
    pub settings: String,
    pub run: Box<dyn FnMut() -> Result<Sample> + 'a>,
    /// Its number in the Python process, if it runs there.
    pub remote: Option<usize>,
    pub best: Sample,
}

impl<'a> Contender<'a> {
    /// One that has not run yet.
    pub fn new(engine: &str, settings: &str, run: impl FnMut() -> Result<Sample> + 'a) -> Self {
        let best = Sample { seconds: f64::INFINITY, ..Sample::default() };
        Self { engine: engine.into(), settings: settings.trim().into(), run: Box::new(run), remote: None, best }
    }

    fn take_turn(&mut self) -> Result<()> {
        let start = Instant::now();
        while start.elapsed() < TURN || self.best.seconds.is_infinite() {
            let sample = (self.run)().with_context(|| format!("{} {}", self.engine, self.settings))?;
            if sample.seconds < self.best.seconds {
                self.best = sample;
            }
        }
        Ok(())
    }
}

/// Gives the best contender of each engine, in their order. Those of one engine must be next to each other.
pub fn race(contenders: Vec<Contender<'_>>, rounds: usize) -> Result<Vec<Contender<'_>>> {
    let mut engines: Vec<Vec<Contender<'_>>> = Vec::new();
    for contender in contenders {
        match engines.last_mut().filter(|engine| engine[0].engine == contender.engine) {
            Some(engine) => engine.push(contender),
            None => engines.push(vec![contender]),
        }
    }
    for round in 0..rounds {
        for engine in &mut engines {
            engine.iter_mut().try_for_each(Contender::take_turn)?;
            engine.sort_by(|a, b| a.best.seconds.total_cmp(&b.best.seconds));
            let limit = engine[0].best.seconds * HOPELESS;
            engine.retain(|contender| round == 0 || contender.best.seconds <= limit);
        }
    }
    Ok(engines.into_iter().map(|mut engine| engine.swap_remove(0)).collect())
}
