//! Follows the cost from the roots through the visits, and makes a stack of each path.
//!
//! A visit is reached by some paths, and has some outlets: its calls and its self costs. Each outlet
//! takes from each path in proportion, but the number of paths would then grow exponentially. So
//! only large shares are in proportion. What is left of the paths fills what is left of the outlets,
//! one after another. Either way each path and each outlet keeps its exact amount.

use std::cmp::Reverse;

use super::network::Network;
use super::visits::Unrolled;
use crate::model::{FrameId, Id, StackId, Stacks, cancel};

/// A share is large if it is at least one part in so many of the whole.
const FINEST: i64 = 40_000;
/// A path leaves out the calls below this depth, though not the function that it ends in.
const MAX_DEPTH: usize = 500;
/// Each time that paths have taken this many steps, plus two for each call of the network, the
/// smallest start to join their largest neighbour: first those that are not large, then ever more.
const STEP_BUDGET: usize = 500_000;

/// Some cost, and the calls by which it has come.
#[derive(Clone, Copy, Default)]
struct Path {
    stack: StackId,
    depth: usize,
    amount: i64,
}

/// `costs` are by stack.
pub fn add_stacks(
    network: &Network,
    Unrolled { visits, order }: Unrolled,
    stacks: &mut Stacks<FrameId>,
    costs: &mut Vec<i64>,
) {
    let whole: i64 = network.vertices.iter().map(|vertex| vertex.as_root).sum();
    let grain = (whole / FINEST).max(1);
    let mut arriving = vec![Vec::new(); visits.len()];
    arriving[0].push(Path {
        amount: whole,
        ..Path::default()
    });
    let mut steps = 0;
    for index in order {
        cancel::check();
        let visit = &visits[index];
        let mut paths = std::mem::take(&mut arriving[index]);
        paths.sort_by_key(|path| Reverse(path.amount));
        if let overruns @ 1.. = steps / (STEP_BUDGET + 2 * network.calls.len()) {
            let least = grain.saturating_mul(16i64.saturating_pow(overruns as u32 - 1));
            let kept = paths.partition_point(|path| path.amount >= least).max(1);
            paths[0].amount += paths.drain(kept..).map(|path| path.amount).sum::<i64>();
        }
        steps += paths.len();
        let sites = (visit.pays).map_or(&[][..], |vertex| &network.vertices[vertex].sites);
        let flows = visit.flows.iter().map(|flow| flow.amount);
        let outlets = flows.chain(sites.iter().map(|site| site.cost.abs()));
        share_out(paths, outlets, grain, |outlet, mut path| {
            if let Some(flow) = visit.flows.get(outlet) {
                if path.depth < MAX_DEPTH && flow.at != StackId::EMPTY {
                    path.stack = append(stacks, path.stack, flow.at);
                    path.depth += 1;
                }
                arriving[flow.to].push(path);
            } else {
                let site = &sites[outlet - visit.flows.len()];
                let stack = append(stacks, path.stack, site.at);
                costs.resize(stacks.count(), 0);
                costs[stack.index()] += path.amount * site.cost.signum();
            }
        });
    }
}

/// Calls `give` with the index of an outlet and its share of a path. `paths` are largest first.
fn share_out(
    mut paths: Vec<Path>,
    outlets: impl Iterator<Item = i64>,
    grain: i64,
    mut give: impl FnMut(usize, Path),
) {
    if let [path] = paths[..] {
        let outlets = outlets.enumerate();
        return outlets.for_each(|(outlet, amount)| give(outlet, Path { amount, ..path }));
    }
    let mut outlets = Vec::from_iter(outlets.enumerate());
    outlets.sort_by_key(|&(_, amount)| Reverse(amount));
    let sizes = Vec::from_iter(paths.iter().map(|path| i128::from(path.amount)));
    let whole: i128 = sizes.iter().sum();
    let large_shares = |amount: i64| {
        let share = move |size: &i128| (size * i128::from(amount) / whole) as i64;
        sizes.iter().map(share).take_while(|&share| share >= grain)
    };
    for &(_, amount) in &outlets {
        (paths.iter_mut().zip(large_shares(amount))).for_each(|(path, share)| path.amount -= share);
    }
    // Large outlets still lack their shares of the small paths, so those two meet first.
    let mut smallest = paths.len();
    for (outlet, amount) in outlets {
        let mut shares = Vec::from_iter(large_shares(amount));
        let mut lack = amount - shares.iter().sum::<i64>();
        while lack > 0 {
            let path = &mut paths[smallest - 1];
            let amount = lack.min(path.amount);
            match shares.get_mut(smallest - 1) {
                Some(share) => *share += amount,
                None if amount > 0 => give(outlet, Path { amount, ..*path }),
                None => {}
            }
            lack -= amount;
            path.amount -= amount;
            smallest -= usize::from(path.amount == 0);
        }
        for (path, amount) in paths.iter().zip(shares) {
            give(outlet, Path { amount, ..*path });
        }
    }
}

/// Puts an inline chain on top of a stack.
fn append(stacks: &mut Stacks<FrameId>, outer: StackId, chain: StackId) -> StackId {
    if let Some((StackId::EMPTY, frame)) = stacks.split(chain) {
        return stacks.push(outer, frame);
    }
    let frames = Vec::from_iter(stacks.frames(chain));
    stacks.extend(outer, frames.into_iter().rev())
}
