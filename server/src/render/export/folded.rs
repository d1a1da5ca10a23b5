//! Folded stacks, and the flame graph that is drawn from them.

use std::cmp::Ordering;
use std::io::Write;

use anyhow::{Result, ensure};

use crate::analysis::{Analysis, Change, Costs, Noise, Unfolded, label_values, parts};
use crate::formats::EXPORT_MARK;
use crate::model::paths::base_name;
use crate::model::{Frame, FrameId, Id, Name, Names, Placed, StackId, Stacks, UNKNOWN, Unit};
use crate::render::text::{printable, verdict};

/// The levels of a flame graph. The renderer takes whole stacks, which grow with their square.
const MAX_LEVELS: usize = 500;

/// What a frame says besides its function.
#[derive(Clone, Default)]
pub struct Naming {
    pub modules: bool,
    pub lines: bool,
    /// A label whose value becomes the first frame of each stack.
    pub root_label: Option<String>,
}

impl Naming {
    fn spell(&self, placed: &Placed, frame: &Frame) -> String {
        let mut text = if self.modules && frame.module != Name::UNKNOWN {
            let module = base_name(&placed.names[frame.module]);
            format!("{}({module})", placed.name(frame.function))
        } else {
            placed.name_alone(frame.function).to_owned()
        };
        if self.lines && !placed[frame.file].name.is_empty() {
            text += &format!(" ({}:{})", placed[frame.file].name, frame.line);
        }
        text
    }
}

/// Stacks of frame texts, with a cost for each of up to two profiles.
#[derive(Default)]
struct Folding {
    names: Names,
    stacks: Stacks<Name>,
    costs: [Vec<i64>; 2],
}

impl Folding {
    fn name(&mut self, text: &str) -> Name {
        self.names.name(&printable(text).replace(';', ":"))
    }

    fn add(&mut self, costs: &Costs, naming: &Naming, side: usize) -> Result<()> {
        let placed = costs.placed;
        let names: Vec<_> = placed
            .frames
            .keys()
            .iter()
            .map(|frame| self.name(&naming.spell(placed, frame)))
            .collect();
        let Some(label) = &naming.root_label else {
            let name = |frame: FrameId| names[frame.index()];
            self.add_under(StackId::EMPTY, &Unfolded::new(costs), name, side);
            return Ok(());
        };
        label_values(&placed.about, label)?;
        let value = |labels| {
            let mut set = placed.about.labels[labels].iter();
            let found = set.find(|(key, value)| key == label && !value.is_empty());
            (costs.keeps(labels)).then(|| found.map_or(UNKNOWN, |(_, value)| value))
        };
        for (value, part) in parts(placed, value) {
            let root = self.name(value);
            let root = self.stacks.push(StackId::EMPTY, root);
            let name = |frame| names[part.frame(frame).index()];
            self.add_under(root, &part.unfold(costs.selection.metric), name, side);
        }
        Ok(())
    }

    fn add_under(
        &mut self,
        root: StackId,
        unfolded: &Unfolded,
        name: impl Fn(FrameId) -> Name,
        side: usize,
    ) {
        let merged = unfolded.merge_into(&mut self.stacks, root, name);
        self.costs
            .iter_mut()
            .for_each(|costs| costs.resize(self.stacks.count(), 0));
        merged
            .iter()
            .zip(&unfolded.costs)
            .for_each(|(stack, cost)| self.costs[side][stack.index()] += cost);
    }

    /// With what lies deeper than a flame graph shows as one frame, which says so.
    fn cut_to_size(mut self) -> Self {
        let deeper = self.name(&format!("[deeper than {MAX_LEVELS} frames]"));
        let mut stacks = Stacks::default();
        let mut costs = [vec![0], vec![0]];
        let mut cut = vec![(StackId::EMPTY, 0)];
        for (stack, parent, name) in self.stacks.iter() {
            let (above, depth) = cut[parent.index()];
            let node = match depth.cmp(&MAX_LEVELS) {
                Ordering::Less => stacks.push(above, name),
                Ordering::Equal => stacks.push(above, deeper),
                Ordering::Greater => above,
            };
            cut.push((node, depth + 1));
            for (costs, old) in costs.iter_mut().zip(&self.costs) {
                costs.resize(stacks.count(), 0);
                costs[node.index()] += old[stack.index()];
            }
        }
        Self {
            stacks,
            costs,
            ..self
        }
    }

    /// For a differential flame graph: a frame whose total has changed gets the ratio after its
    /// name, and one whose self cost has not is given the same on both sides, so that it is white.
    fn without_noise(&self, noise: &Noise) -> Self {
        let totals = self
            .costs
            .clone()
            .map(|costs| self.stacks.accumulate(costs));
        let mut by_name = vec![[0, 0]; self.names.count()];
        for (stack, _, name) in self.stacks.iter() {
            (0..2).for_each(|side| by_name[name.index()][side] += self.costs[side][stack.index()]);
        }
        let has_changed = |[now, before]: [i64; 2]| noise.is_exceeded(now, before, 0.0);
        let mut told = Self::default();
        let mut stacks = vec![StackId::EMPTY];
        told.costs = [vec![0], vec![0]];
        for (stack, parent, name) in self.stacks.iter() {
            let [own, total] =
                [&self.costs, &totals].map(|all| [0, 1].map(|side| all[side][stack.index()]));
            let change = Change {
                now: total[0],
                before: total[1],
                is_significant: has_changed(total),
            };
            let text = match change.is_significant {
                true => format!("{} ({})", &self.names[name], verdict(change, noise)),
                false => self.names[name].to_string(),
            };
            let frame = told.names.name(&text);
            stacks.push(told.stacks.push(stacks[parent.index()], frame));
            let is_real = has_changed(own) || has_changed(by_name[name.index()]);
            told.costs[0].push(own[0]);
            told.costs[1].push(own[usize::from(is_real)]);
        }
        told
    }

    /// Visits each stack that has cost, sorted by its frames.
    fn each(
        &self,
        mut visit: impl FnMut(&str, [i64; 2]) -> std::io::Result<()>,
    ) -> std::io::Result<()> {
        let ranks = self.names.ranks();
        let children = self.stacks.children_by(|_, name| ranks[name.index()]);
        let mut row = String::new();
        let mut pending = vec![(StackId::EMPTY, 0)];
        while let Some((stack, length)) = pending.pop() {
            row.truncate(length);
            if let Some((_, name)) = self.stacks.split(stack) {
                row.extend([if length == 0 { "" } else { ";" }, &self.names[name]]);
                let costs = [0, 1].map(|side| self.costs[side][stack.index()]);
                if costs != [0, 0] {
                    visit(&row, costs)?;
                }
            }
            pending.extend(
                children
                    .of(stack)
                    .iter()
                    .rev()
                    .map(|&child| (child, row.len())),
            );
        }
        Ok(())
    }
}

pub fn write(costs: &Costs, naming: &Naming, out: &mut dyn Write) -> Result<()> {
    let mut folding = Folding::default();
    folding.add(costs, naming, 0)?;
    Ok(folding.each(|stack, [cost, _]| writeln!(out, "{stack} {cost}"))?)
}

pub fn write_flame_graph(analysis: &Analysis, naming: &Naming, out: &mut dyn Write) -> Result<()> {
    let costs = &analysis.costs;
    let metric = analysis.costs.metric();
    let mut folding = Folding::default();
    ensure!(
        costs.whole > 0 && !costs.is_signed,
        "a flame graph cannot show `{}`, which is zero or has negative costs; \
         choose another with --metric",
        metric.name
    );
    folding.add(costs, naming, 0)?;
    if let Some(baseline) = analysis.baseline_costs() {
        folding.add(baseline, naming, 1)?;
    }
    folding = folding.cut_to_size();
    if analysis.baseline_costs().is_some() {
        folding = folding.without_noise(&analysis.noise);
    }
    let mut rows = Vec::new();
    folding.each(|stack, [now, before]| {
        // The renderer would take a frame's last word for a second weight, or `#` for a comment.
        let guard = |needed: bool| if needed { "\u{200b}" } else { "" };
        let stack = format!(
            "{}{stack}{}",
            guard(stack.starts_with('#')),
            guard(
                stack
                    .rsplit(' ')
                    .next()
                    .is_some_and(|word| word.parse::<f64>().is_ok())
            )
        );
        rows.push(if analysis.baseline_costs().is_some() {
            format!("{stack} {} {now}", before.max(0))
        } else {
            format!("{stack} {now}")
        });
        Ok(())
    })?;
    let mut options = inferno::flamegraph::Options::default();
    let name = printable(&metric.name).replace(['\'', '"', '<', '>', '&', '\\'], "");
    options.count_name = if metric.unit == Unit::Count {
        name.clone()
    } else {
        metric.unit.name().to_owned()
    };
    let name = name + &printable(&costs.filters());
    options.title = if analysis.baseline_costs().is_some() {
        let white = if analysis.noise.is_exact() {
            ""
        } else {
            ", white ≈"
        };
        format!("{name} against the baseline: red grew, blue shrank{white}")
    } else {
        name
    };
    options.subtitle = (!costs.placed.calls.is_empty())
        .then(|| "Paths are apportioned from a call graph".to_owned());
    options.deterministic = true;
    options.text_truncate_direction = inferno::flamegraph::TextTruncateDirection::Right;
    let mut picture = Vec::new();
    inferno::flamegraph::from_lines(&mut options, rows.iter().map(String::as_str), &mut picture)?;
    let mut picture = String::from_utf8(picture)?;
    if let Some(declared) = picture.find("?>") {
        picture.insert_str(declared + 2, &format!("<!-- {EXPORT_MARK} -->"));
    }
    if !analysis.noise.is_exact() {
        picture = picture.replace("; 0.00%)</title>", "; ≈)</title>");
    }
    Ok(out.write_all(picture.as_bytes())?)
}
