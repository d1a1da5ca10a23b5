//! Unrolls the cycles of a network into visits, between which the cost flows one way.
//!
//! Say that `exec` runs a script, whose `main` imports a module, which `exec` runs too. To drop the
//! call that closes this cycle would put the module beside `main`, and take its cost out of `main`'s
//! total. Instead the cost goes round the cycle, and `exec` is visited twice:
//!
//! ```text
//! exec → script → main → import → exec → module
//! ```
//!
//! Cost waits at a vertex until another one draws it over some calls. A component takes two passes.
//! First each vertex draws its total, callers before callees and large before small, which puts it
//! on stacks of that much cost. Then each draws back what it needs for its self costs and exits.
//!
//! To match every total at once is a packing problem, and this is a greedy answer to it. Roots and
//! self costs are always right. A total inside a cycle can be off, since a visit does not know which
//! functions its cost has passed already.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use rustc_hash::FxHashMap;

use super::network::Network;
use crate::model::{StackId, cancel};

/// How many calls all searches for a route may look at, beyond a few for each call of the network.
const SEARCH_BUDGET: usize = 1_000_000;
/// What it adds to the length of a route that a call has carried its recorded cost already. Calls
/// between reentrant vertices may have to: cProfile counts one that is twice on a stack once.
const REPEATED: u64 = 1 << 10;
const OVERDRAWN: u64 = 1 << 30;
/// A vertex that lacks some of its total stays closed until those so many times smaller have drawn.
/// The cost that comes in time goes on in proportion.
const PATIENCE: i64 = 16;
/// A vertex that cannot get its total tries again, until those so many times smaller have drawn.
const RETRY_UNTIL: i64 = 1024;

/// Cost that passes from one visit to a later one.
pub struct Flow {
    pub to: usize,
    /// Where the call is made. It is empty if the cost stays at its vertex, or enters at a root.
    pub at: StackId,
    pub amount: i64,
}

/// Some cost that has reached a vertex, and where it goes next.
#[derive(Default)]
pub struct Visit {
    pub flows: Vec<Flow>,
    /// The vertex whose self costs it pays, if it is the last visit there.
    pub pays: Option<usize>,
    waiting: i64,
}

/// The visits of a network.
pub struct Unrolled {
    pub visits: Vec<Visit>,
    /// Their indexes, each after all that flow into it. The first is above the roots.
    pub order: Vec<usize>,
}

/// The cost that waits at a vertex.
#[derive(Clone, Default)]
struct Pool {
    /// Oldest first.
    visits: VecDeque<usize>,
    waiting: i64,
    /// What others may not draw.
    reserved: i64,
    /// What it has got from outside its component, plus the calls from vertices that are open.
    offered: i64,
    /// All that has come to it.
    received: i64,
    /// Its place in the queue of those that draw their totals. Other entries for it are outdated.
    turn: i64,
    /// Cost has reached it, and so may pass through it.
    is_open: bool,
}

struct Unroller<'a> {
    network: &'a Network,
    unrolled: Unrolled,
    pools: Vec<Pool>,
    /// By call: the cost that it has carried.
    carried: Vec<i64>,
    budget: usize,
}

pub fn unroll(network: &Network) -> Unrolled {
    let mut unroller = Unroller {
        network,
        unrolled: Unrolled {
            visits: vec![Visit::default()],
            order: Vec::new(),
        },
        pools: vec![Pool::default(); network.vertices.len()],
        carried: vec![0; network.calls.len()],
        budget: SEARCH_BUDGET + 4 * network.calls.len(),
    };
    for (index, vertex) in network.vertices.iter().enumerate() {
        unroller.send(0, index, StackId::EMPTY, vertex.as_root);
    }
    for members in &network.components {
        if members.len() > 1 {
            unroller.draw_totals(members);
            unroller.draw_what_leaves(members);
        }
        members.iter().for_each(|&member| unroller.leave(member));
    }
    unroller.unrolled
}

impl Unroller<'_> {
    /// Adds a flow from a visit to a vertex. It joins the newest visit there, unless cost has left
    /// that one: a visit takes its place in the order at its first outflow.
    fn send(&mut self, from: usize, vertex: usize, at: StackId, amount: i64) {
        if amount == 0 {
            return;
        }
        let Unrolled { visits, order } = &mut self.unrolled;
        if visits[from].flows.is_empty() {
            order.push(from);
        }
        let pool = &mut self.pools[vertex];
        let newest = pool.visits.back().copied();
        let to = newest.filter(|&visit| visits[visit].flows.is_empty());
        let to = to.unwrap_or_else(|| {
            pool.visits.push_back(visits.len());
            visits.push(Visit::default());
            visits.len() - 1
        });
        visits[from].flows.push(Flow { to, at, amount });
        visits[to].waiting += amount;
        pool.waiting += amount;
        pool.received = pool.received.saturating_add(amount);
    }

    /// Moves cost that waits at one vertex to another.
    fn transfer(&mut self, from: usize, to: usize, at: StackId, mut amount: i64) {
        self.pools[from].waiting -= amount;
        // A vertex takes its total from the oldest visits, which keeps stacks short. Any more comes
        // from the newest, whose stacks most likely have it already, so that its total stays.
        let has_total = self.pools[to].received >= self.network.vertices[to].total;
        while amount > 0 {
            let visits = &mut self.pools[from].visits;
            let place = if has_total { visits.len() - 1 } else { 0 };
            let visit = visits[place];
            let waiting = &mut self.unrolled.visits[visit].waiting;
            let part = amount.min(*waiting);
            *waiting -= part;
            amount -= part;
            if *waiting == 0 {
                visits.remove(place);
            }
            self.send(visit, to, at, part);
        }
    }

    fn carry(&mut self, index: usize, amount: i64) {
        let call = &self.network.calls[index];
        self.carried[index] = self.carried[index].saturating_add(amount);
        self.transfer(call.caller, call.callee, call.at, amount);
    }

    fn spare(&self, vertex: usize) -> i64 {
        self.pools[vertex].waiting - self.pools[vertex].reserved
    }

    /// How much of its total a vertex still lacks, as far as its open callers offer it.
    fn lack(&self, vertex: usize) -> i64 {
        let pool = &self.pools[vertex];
        self.network.vertices[vertex].total.min(pool.offered) - pool.received
    }

    /// Gives a vertex its turn to draw. The largest lack goes first, as a large call cannot be put
    /// under a small one.
    fn schedule(&mut self, vertex: usize, queue: &mut BinaryHeap<(i64, usize)>) {
        let total = self.network.vertices[vertex].total;
        let lack = self.lack(vertex);
        let pool = &mut self.pools[vertex];
        pool.turn = match pool.is_open {
            false if total == 0 || pool.received >= total => i64::MAX,
            _ if pool.offered < total => (lack + PATIENCE - 1) / PATIENCE,
            _ => lack,
        };
        if pool.offered > 0 {
            queue.push((pool.turn, vertex));
        }
    }

    fn draw_totals(&mut self, members: &[usize]) {
        let network = self.network;
        let mut queue = BinaryHeap::new();
        for &member in members {
            self.pools[member].offered = self.pools[member].received;
            self.schedule(member, &mut queue);
        }
        while let Some((turn, next)) = queue.pop() {
            if turn != self.pools[next].turn {
                continue;
            }
            let vertex = &network.vertices[next];
            let before = self.pools[next].waiting;
            self.draw(next, before + self.lack(next), OVERDRAWN);
            let is_short = self.lack(next) > 0;
            let pool = &mut self.pools[next];
            pool.turn = -1;
            // Cost that has not come yet may come later.
            if is_short && turn > vertex.total / RETRY_UNTIL {
                pool.turn = turn / 2;
                queue.push((pool.turn, next));
            }
            let has_waited = pool.received > 0 && turn <= vertex.total / PATIENCE;
            let opens = !pool.is_open && (!is_short || has_waited);
            let has_more = pool.is_open && pool.waiting > before && self.budget > 0;
            if !opens && !has_more {
                continue;
            }
            pool.is_open = true;
            self.budget = self.budget.saturating_sub(vertex.cycle_out.len());
            for call in vertex.cycle_out.iter().map(|&call| &network.calls[call]) {
                let offered = &mut self.pools[call.callee].offered;
                *offered = offered.saturating_add(if opens { call.cost } else { 0 });
                if self.lack(call.callee) > 0 || !self.pools[call.callee].is_open {
                    self.schedule(call.callee, &mut queue);
                }
            }
        }
    }

    fn draw_what_leaves(&mut self, members: &[usize]) {
        let network = self.network;
        for &member in members {
            self.pools[member].reserved = network.vertices[member].leaving;
            self.pools[member].is_open = true;
        }
        for &member in members {
            self.draw(member, network.vertices[member].leaving, u64::MAX);
        }
        // If the budget has run out, the rest goes straight there, without the calls in between.
        let mut lacking = Vec::from_iter(members.iter().filter(|&&member| self.spare(member) < 0));
        for &member in members {
            let at = network.calls[network.vertices[member].cycle_out[0]].at;
            while self.spare(member) > 0
                && let Some(&&other) = lacking.last()
            {
                self.transfer(
                    member,
                    other,
                    at,
                    self.spare(member).min(-self.spare(other)),
                );
                lacking.pop_if(|_| self.spare(other) == 0);
            }
        }
    }

    /// Brings cost to a vertex until `wanted` waits there, by routes shorter than `limit`.
    fn draw(&mut self, vertex: usize, wanted: i64, limit: u64) {
        let calls = &self.network.calls;
        let lack = |this: &Self| wanted - this.pools[vertex].waiting;
        // Most comes straight from the callers, and needs no search.
        for &call in &self.network.vertices[vertex].cycle_in {
            let caller = calls[call].caller;
            let room = calls[call].cost - self.carried[call];
            let amount = lack(self).min(room).min(self.spare(caller));
            if amount > 0 && self.pools[caller].is_open {
                self.carry(call, amount);
            }
        }
        while lack(self) > 0
            && let Some(route) = self.route_to(vertex, limit)
        {
            // The load of a call that is full at most doubles before other routes are considered.
            let room = |&call: &usize| match calls[call].cost - self.carried[call] {
                room @ 1.. => room,
                _ => self.carried[call],
            };
            let available = self.spare(calls[route[0]].caller).min(lack(self));
            let amount = route.iter().map(room).fold(available, i64::min);
            route.into_iter().for_each(|call| self.carry(call, amount));
        }
    }

    /// The calls that lead to `goal` from the nearest vertex with cost to spare, by Dijkstra's search.
    fn route_to(&mut self, goal: usize, limit: u64) -> Option<Vec<usize>> {
        cancel::check();
        let Network {
            vertices, calls, ..
        } = self.network;
        // By vertex: the call by which its route goes on.
        let mut onward = FxHashMap::from_iter([(goal, None)]);
        let mut queue = BinaryHeap::new();
        let mut vertex = goal;
        let mut distance = 0u64;
        while vertex == goal || self.spare(vertex) <= 0 {
            let cycle_in = &vertices[vertex].cycle_in;
            self.budget = self.budget.checked_sub(cycle_in.len())?;
            for &index in cycle_in {
                let call = &calls[index];
                let may_repeat =
                    vertices[call.caller].is_reentrant && vertices[vertex].is_reentrant;
                let penalty = if may_repeat { REPEATED } else { OVERDRAWN };
                let laps = (self.carried[index] / call.cost).min(REPEATED as i64) as u64;
                let distance = distance + 1 + laps * penalty;
                let is_new = self.pools[call.caller].is_open && !onward.contains_key(&call.caller);
                if is_new && distance < limit {
                    queue.push(Reverse((distance, index)));
                }
            }
            let mut nearest = std::iter::from_fn(|| queue.pop()).map(|Reverse(step)| step);
            let step = nearest.find(|&(_, call)| !onward.contains_key(&calls[call].caller))?;
            distance = step.0;
            vertex = calls[step.1].caller;
            onward.insert(vertex, Some(step.1));
        }
        let next = |&call: &usize| onward[&calls[call].callee];
        Some(std::iter::successors(onward[&vertex], next).collect())
    }

    /// Gathers all that waits at a vertex in one visit, which pays its self costs and exits.
    fn leave(&mut self, vertex: usize) {
        for visit in std::mem::take(&mut self.pools[vertex].visits) {
            match &self.unrolled.visits[visit] {
                Visit { flows, .. } if flows.is_empty() && self.pools[vertex].visits.is_empty() => {
                    self.pools[vertex].visits.push_back(visit);
                }
                &Visit { waiting, .. } => self.send(visit, vertex, StackId::EMPTY, waiting),
            }
        }
        let Some(last) = self.pools[vertex].visits.pop_back() else {
            return;
        };
        self.unrolled.visits[last].pays = Some(vertex);
        for &exit in &self.network.vertices[vertex].exits {
            let call = &self.network.calls[exit];
            self.send(last, call.callee, call.at, call.cost);
        }
        if self.unrolled.visits[last].flows.is_empty() {
            self.unrolled.order.push(last);
        }
    }
}
