//! Samples, and the table that they end in.

use std::{fs, process::ExitCode, time::Instant};

use anyhow::Result;

/// One value for each round.
#[derive(Clone, Default)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    /// Adds the seconds that some work takes, divided among the things that it does.
    pub async fn time<T>(
        &mut self,
        count: u64,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let start = Instant::now();
        let value = work.await?;
        self.0.push(start.elapsed().as_secs_f64() / count as f64);
        Ok(value)
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * share).round() as usize]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn median_ms(&self) -> f64 {
        self.median() * 1e3
    }

    /// The median of the ratios within each round, which noise that outlasts a round cannot move.
    pub fn over(&self, other: &Self) -> f64 {
        Self(self.0.iter().zip(&other.0).map(|(mine, theirs)| mine / theirs).collect()).median()
    }
}

#[derive(Default)]
pub struct Report {
    pub misses: usize,
}

impl Report {
    pub fn heading(&self, group: &str) {
        let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
        println!("\n{group} (load average {})", load.split(' ').next().unwrap_or_default());
    }

    pub fn figure(&self, what: &str, value: f64, unit: &str) {
        println!("{}", row(what, value, unit).trim_end());
    }

    pub fn at_least(&mut self, what: &str, value: f64, unit: &str, target: f64) {
        self.judge(row(what, value, unit), value >= target, format!("at least {target}"));
    }

    pub fn at_most(&mut self, what: &str, value: f64, unit: &str, target: f64) {
        self.judge(row(what, value, unit), value <= target, format!("at most {target}"));
    }

    fn judge(&mut self, row: String, is_met: bool, target: String) {
        self.misses += usize::from(!is_met);
        println!("{row} {:<6} {target}", if is_met { "met" } else { "MISSED" });
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

fn row(what: &str, value: f64, unit: &str) -> String {
    let decimals = if value < 1.0 {
        3
    } else if value < 100.0 {
        2
    } else {
        0
    };
    format!("  {what:<58} {value:>9.decimals$} {unit:<9}")
}
