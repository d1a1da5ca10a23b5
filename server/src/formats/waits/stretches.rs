//! When the cost of each row arose.

use crate::model::{Sample, Table};

/// A part of a row's time, spread evenly over a span.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub span: [i64; 2],
    /// In nanoseconds.
    pub time: f64,
}

impl Stretch {
    /// Its parts before and after a span.
    pub fn outside(self, [from, to]: [i64; 2]) -> impl Iterator<Item = Self> {
        let [start, end] = self.span;
        let before = (start < from).then_some([start, end.min(from)]);
        let after = (end > to).then_some([start.max(to), end]);
        [before, after].into_iter().flatten().map(move |span| {
            let part = (span[1] - span[0]).max(1) as f64 / (end - start).max(1) as f64;
            Self {
                span,
                time: self.time * part,
            }
        })
    }
}

/// By row. One unit of the metric is `period` nanoseconds, and a row with no times gets all of `run`.
pub fn stretches(
    samples: &Table<Sample>,
    metric: Option<usize>,
    period: f64,
    run: [i64; 2],
) -> Vec<Vec<Stretch>> {
    let mut all = vec![Vec::new(); samples.count()];
    let Some(metric) = metric else {
        return all;
    };
    let moments = samples.times.moments().iter();
    for moment in moments.filter(|moment| usize::from(moment.metric) == metric) {
        let (span, time) = ([moment.start, moment.end], moment.weight as f64);
        all[moment.row as usize].push(Stretch { span, time });
    }
    for (row, own) in samples.rows().zip(&mut all) {
        let time = row.values[metric].max(0) as f64 * period;
        let weight: f64 = own.iter().map(|stretch| stretch.time).sum();
        own.iter_mut().for_each(|it| it.time *= time / weight);
        own.extend((own.is_empty() && time > 0.0).then_some(Stretch { span: run, time }));
    }
    all
}
